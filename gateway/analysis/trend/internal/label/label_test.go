package label

import (
	"testing"

	"roomgate/drivers"
	"roomgate/gateway/model/record"
)

func TestKnownQuantities(t *testing.T) {
	for q, names := range map[record.Quantity]map[string]drivers.Unit{
		record.CO2:               {"CO₂": "", "co2_ppm": "ppm", "Carbon dioxide(ppm)": "ppm", "sensor.room_210_co2": "", "CO2 level office": "", "Room210CO2": ""},
		record.Temperature:       {"TempF": "°F", "temp_c": "°C", "Temp, °F (LGR S/N: 1)": "°F", "Raumtemperatur in °C": "°C", "VAV-3.ZN-T": "", "Zone Temp deg F": "°F"},
		record.SupplyTemperature: {"supply_air_temperature": "", "AHU1 Discharge Air Temp [°F]": "°F", "DA-T": "", "SAT": ""},
		record.AirFlow:           {"supply_air_flow": "", "Flow rate (L/s)": "L/s", "air_flow_m3h": "m³/h", "Airflow CFM": "cfm"},
		record.Humidity:          {"%RH": "", "RH%": "%", "Rel. Feuchte [%]": "%"},
		record.Damper:            {"damper_position": ""},
		record.Pressure:          {"Atmospheric pressure(kPa)": "kPa"},
		record.People:            {"people": "", "occupant_count": "", "No. of persons": "", "Head count": "", "Occupancy Count": "", "sensor.lab_people_count": ""},
	} {
		for name, unit := range names {
			if got := Of(name); got.Kind != Known || got.Quantity != q || got.Unit != unit {
				t.Errorf("Of(%q) = %+v, want %s in %q", name, got, q, unit)
			}
		}
	}
}

func TestLookalikesAreNotTheRoomsQuantities(t *testing.T) {
	for kind, names := range map[Kind][]string{
		Setpoint:    {"temp_setpoint", "CO2 SP", "Target Temp", "Flow set point"},
		Weather:     {"outdoor_co2", "OA Temp", "dry_bulb_temp", "Außentemperatur"},
		Energy:      {"ahu_fan_energy", "Lights (kWh)"},
		Presence:    {"Occupancy", "occupant_presence", "is_occupied", "people_in", "max_people", "count", "label"},
		Bookkeeping: {"#", "Unnamed: 0", "sensor_id", "hour"},
		Other:       {"HumidityRatio", "sound_pressure_level", "supply_air_humidity", "return_air_temp", "eCO2", "co2_slope", "water_flow", "Temp Status"},
		Unknown:     {"", "B1.AV.7", "Light (east side)", "温度"},
	} {
		for _, name := range names {
			if got := Of(name); got.Kind != kind {
				t.Errorf("Of(%q) = %+v, want kind %d", name, got, kind)
			}
		}
	}
}
