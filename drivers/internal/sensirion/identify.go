package sensirion

import (
	"context"
	"fmt"
	"time"

	"roomgate/drivers/internal/i2cbus"
)

// Commands that change nothing, and whose good CRC tells what a chip is.
//
// The two SHT families share addresses and framing. Ask for SHT4xSerial
// first: an SHT3x ignores it, whereas SHT3x commands upset an SHT4x.
var (
	SHT4xSerial   = Command{Code: 0x89, OneByte: true, Wait: 10 * time.Millisecond, Words: 2}
	SHT3xStatus   = Command{Code: 0xF32D, Wait: 10 * time.Millisecond, Words: 1}
	SCD30Firmware = Command{Code: 0xD100, Wait: 10 * time.Millisecond, Words: 1}
	// SCD4xDataReady is legal both idle and measuring, unlike the serial number.
	SCD4xDataReady = Command{Code: 0xE4B8, Wait: time.Millisecond, Words: 1}
)

var (
	sdpStop         = Command{Code: 0x3FF9, Wait: time.Millisecond}
	sdpPrepare      = Command{Code: 0x367C}
	sdpReadIdentity = Command{Code: 0xE102, Words: 6}

	sdpModels = map[byte]string{
		0x01: "SDP800-500Pa", 0x0A: "SDP810-500Pa", 0x04: "SDP801-500Pa",
		0x0D: "SDP811-500Pa", 0x02: "SDP800-125Pa", 0x0B: "SDP810-125Pa",
	}
)

// IdentifySDP8xx stops the chip's measurement and returns its model, or "" if
// it is not of that family.
func IdentifySDP8xx(ctx context.Context, chip i2cbus.Device) (model string, err error) {
	if err := sdpStop.Offer(ctx, chip); err != nil {
		return "", err
	}
	if err := sdpPrepare.Send(ctx, chip); err != nil {
		return "", err
	}
	identity, err := sdpReadIdentity.Ask(ctx, chip)
	if err != nil || identity[0] != 0x0302 {
		return "", err
	}
	code := byte(identity[1] >> 8)
	if model, ok := sdpModels[code]; ok {
		return model, nil
	}
	return fmt.Sprintf("SDP8xx (model 0x%02X)", code), nil
}
