package remote

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"roomgate/gateway/config"
	"roomgate/gateway/core/occupancy"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/disk"
)

// modelName goes by the content, so a new model never overwrites one in use.
func modelName(model []byte) string {
	sum := sha256.Sum256(model)
	return fmt.Sprintf("installed-%x.model", sum[:8])
}

func isModelName(name string) bool {
	matches, _ := filepath.Match("installed-"+strings.Repeat("[0-9a-f]", 16)+".model", name) // The pattern is well-formed.
	return matches
}

func (x *Executor) install(ctx context.Context, id record.ID, data []byte) (result, error) {
	model, err := occupancy.Decode(data)
	if err != nil {
		return result{}, err
	}
	warnings, err := x.change(ctx, func(running *config.Config) (*config.Config, error) {
		room, err := findRoom(running, id)
		if err != nil {
			return nil, err
		}
		if err := model.Fits(room); err != nil {
			return nil, err
		}
		if err := saveModel(running.Gateway, data); err != nil {
			return nil, fmt.Errorf("the model cannot be saved: %w; check the gateway's disk, and who owns that folder", err)
		}
		return running.WithModel(id, modelName(data))
	})
	if err == nil {
		removeUnusedModels(x.gateway.Config())
	}
	return result{Room: id, Warnings: warnings}, err
}

func findRoom(cfg *config.Config, id record.ID) (record.Room, error) {
	room, ok := cfg.Room(id)
	if !ok {
		return room, fmt.Errorf("the gateway has no room %q; the command describe lists the rooms of its sensors", id)
	}
	return room, nil
}

func saveModel(g config.Gateway, data []byte) error {
	if err := errors.Join(os.MkdirAll(g.ModelDir(), 0o700), disk.SyncFolder(g.StateDir)); err != nil {
		return err
	}
	return disk.Replace(filepath.Join(g.ModelDir(), modelName(data)), data)
}

// removeUnusedModels touches only what commands have installed. What it cannot
// remove costs nothing but space, and is tried again next time.
func removeUnusedModels(cfg *config.Config) {
	used := map[string]bool{}
	for _, installed := range cfg.Changes.Models {
		used[installed.File], used[filepath.Base(installed.InPlaceOf)] = true, true
	}
	for _, room := range cfg.Rooms {
		used[filepath.Base(room.Model)] = true
	}
	entries, _ := os.ReadDir(cfg.Gateway.ModelDir())
	for _, entry := range entries {
		if name := entry.Name(); isModelName(name) && !used[name] {
			_ = os.Remove(filepath.Join(cfg.Gateway.ModelDir(), name))
		}
	}
}
