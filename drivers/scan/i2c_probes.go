package scan

import (
	"bytes"
	"context"
	"errors"

	"roomgate/drivers/internal/i2cbus"
	"roomgate/drivers/internal/sensirion"
)

// An i2cProbe tells what a chip is. It returns ErrNoAnswer if there is none,
// and ErrChecksum or stranger if it is of another kind.
type i2cProbe func(context.Context, i2cbus.Device, i2cbus.Address) (Finding, error)

var stranger = Finding{Note: "something answers that is no supported chip, or its replies are damaged"}

var i2cCandidates = []struct {
	first, last i2cbus.Address
	probe       i2cProbe
}{
	{0x25, 0x26, probeSDP8xx},
	{0x44, 0x46, probeSHT},
	{0x48, 0x4B, probeADS1115},
	{0x61, 0x61, probeWith(sensirion.SCD30Firmware, "scd30", "Sensirion SCD30")},
	{0x62, 0x62, probeWith(sensirion.SCD4xDataReady, "scd4x", "Sensirion SCD4x")},
	{0x70, 0x75, probeMux},
	{0x76, 0x77, probeBosch},
}

func probeWith(command sensirion.Command, driver, note string) i2cProbe {
	return func(ctx context.Context, chip i2cbus.Device, _ i2cbus.Address) (Finding, error) {
		_, err := command.Ask(ctx, chip)
		return Finding{Driver: driver, Note: note}, err
	}
}

func probeSDP8xx(ctx context.Context, chip i2cbus.Device, _ i2cbus.Address) (Finding, error) {
	// A GPIO expander would take the probe for pin states. It gives itself
	// away first by a reply without a CRC; an idle SDP8xx gives no reply.
	if _, err := sensirion.ReadWords(ctx, chip, 3); err != nil && !errors.Is(err, i2cbus.ErrNoAnswer) {
		return stranger, err
	}
	model, err := sensirion.IdentifySDP8xx(ctx, chip)
	if model == "" {
		return stranger, err
	}
	return Finding{Driver: "sdp8xx", Note: "Sensirion " + model + "; for air flow, add k_factor and k_unit"}, nil
}

func probeSHT(ctx context.Context, chip i2cbus.Device, address i2cbus.Address) (Finding, error) {
	_, err := sensirion.SHT4xSerial.Ask(ctx, chip)
	// A damaged reply may still be an SHT4x's, and the next probe upsets those.
	if !errors.Is(err, i2cbus.ErrNoAnswer) || address == 0x46 {
		return Finding{Driver: "sht4x", Note: "Sensirion SHT4x"}, err
	}
	_, err = sensirion.SHT3xStatus.Ask(ctx, chip)
	return Finding{Driver: "sht3x", Note: "Sensirion SHT3x"}, err
}

func probeADS1115(ctx context.Context, chip i2cbus.Device, _ i2cbus.Address) (Finding, error) {
	var registers []byte
	for register := byte(1); register <= 3; register++ {
		word, err := chip.ReadRegister(ctx, register, 2)
		if err != nil {
			return stranger, err
		}
		registers = append(registers, word...)
	}
	config, thresholds := registers[:2], registers[2:]
	if !bytes.Equal(thresholds, []byte{0x80, 0x00, 0x7F, 0xFF}) {
		return stranger, nil
	}
	note := "probably a TI ADS1115, which has no ID"
	if !bytes.Equal(config, []byte{0x85, 0x83}) {
		note += " and has been used since power-on"
	}
	return Finding{Driver: "ads1115", Note: note + "; add a read table for each input"}, nil
}

// probeMux only reads, since any write switches a multiplexer's channels.
func probeMux(ctx context.Context, chip i2cbus.Device, _ i2cbus.Address) (Finding, error) {
	control, err := chip.Read(ctx, 1)
	if err != nil {
		return stranger, err
	}
	return perhapsMux(control[0]), nil
}

func perhapsMux(control byte) Finding {
	note := "perhaps a TCA9548A multiplexer; name it as one to scan behind it"
	if control != 0 {
		note += ", for if so it has channels open and their chips seem to be on the bus itself"
	}
	return Finding{Note: note}
}

func probeBosch(ctx context.Context, chip i2cbus.Device, _ i2cbus.Address) (Finding, error) {
	const idRegister = 0xD0
	before, err := chip.Read(ctx, 1)
	if err != nil {
		return stranger, err
	}
	id, err := chip.ReadRegister(ctx, idRegister, 1)
	if err != nil {
		return stranger, err
	}
	after, err := chip.Read(ctx, 1)
	if err != nil {
		return stranger, err
	}
	switch {
	case id[0] == 0x60:
		return Finding{Driver: "bme280", Note: "Bosch BME280"}, nil
	case id[0] == 0x58:
		keys := []string{"read.temperature = {}", "read.pressure = {}"}
		return Finding{Driver: "bme280", Note: "Bosch BMP280, which has no humidity", Keys: keys}, nil
	case after[0] == idRegister:
		// A multiplexer took the register's number for channels to open.
		return perhapsMux(before[0]), chip.Write(ctx, before[0])
	case id[0] == 0x55:
		return Finding{Note: "Bosch BMP180, which no driver reads"}, nil
	}
	return stranger, nil
}
