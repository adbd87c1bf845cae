package sdp8xx

import (
	"context"
	"errors"
	"fmt"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/i2cbus"
	"roomgate/drivers/internal/sensirion"
)

var (
	stop            = sensirion.Command{Code: 0x3FF9, Wait: time.Millisecond}
	prepareIdentity = sensirion.Command{Code: 0x367C}
	readIdentity    = sensirion.Command{Code: 0xE102, Words: 6}

	models = map[byte]string{
		0x01: "SDP800-500Pa", 0x0A: "SDP810-500Pa", 0x04: "SDP801-500Pa",
		0x0D: "SDP811-500Pa", 0x02: "SDP800-125Pa", 0x0B: "SDP810-125Pa",
	}
)

func identify(ctx context.Context, chip i2cbus.Device) (drivers.Finding, error) {
	// A GPIO expander would take the probe for pin states. It gives itself
	// away first by a reply without a CRC; an idle SDP8xx gives no reply.
	if _, err := sensirion.ReadWords(ctx, chip, 3); err != nil && !errors.Is(err, i2cbus.ErrNoAnswer) {
		return drivers.Finding{}, err
	}
	model, err := readModel(ctx, chip)
	if model == "" {
		return drivers.Finding{}, err
	}
	return drivers.Finding{Driver: name, Note: "Sensirion " + model + "; for air flow, add k_factor and k_unit"}, nil
}

// readModel stops the chip's measurement and returns its model, or "" if
// it is not of that family.
func readModel(ctx context.Context, chip i2cbus.Device) (model string, err error) {
	if err := stop.TrySend(ctx, chip); err != nil {
		return "", err
	}
	if err := prepareIdentity.Send(ctx, chip); err != nil {
		return "", err
	}
	identity, err := readIdentity.Ask(ctx, chip)
	if err != nil || identity[0] != 0x0302 {
		return "", err
	}
	code := byte(identity[1] >> 8)
	if model, ok := models[code]; ok {
		return model, nil
	}
	return fmt.Sprintf("SDP8xx (model 0x%02X)", code), nil
}
