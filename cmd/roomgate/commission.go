package main

import (
	"roomgate/drivers/all"
	"roomgate/gateway/input/commission"
)

const besideDaemon = "It is safe beside a running gateway, which then does the work."

func (g *globals) commission() commission.Gateway {
	return commission.Gateway{ConfigPath: g.config, Drivers: all.Drivers()}
}
