package server

import (
	"cmp"
	"crypto/tls"
	"net"
	"regexp"
	"strconv"
	"strings"

	"roomgate/cmd/roomgate-fog/internal/sink/kafka"
	"roomgate/cmd/roomgate-fog/internal/sink/lines"
	"roomgate/cmd/roomgate-fog/internal/sink/postgres"
	"roomgate/gateway/platform/mqtt"
	"roomgate/gateway/platform/tomlfile"
)

func (s *Settings) readSinks(file *tomlfile.File) {
	if t, ok := file.Table("lines"), file.Root.Valid("lines"); ok {
		s.Lines = &lines.LinesOptions{File: t.Path("file"), Text: tomlfile.Choice(t, "format", formatJSON, formatText) == formatText}
	}
	if t, ok := file.Table("postgres"), file.Root.Valid("postgres"); ok {
		s.Postgres = readPostgres(t)
	}
	if t, ok := file.Table("kafka"), file.Root.Valid("kafka"); ok {
		s.Kafka = readKafka(t)
	}
}

var (
	schemaName = regexp.MustCompile(`^[a-z_][a-z0-9_]{0,62}$`)
	topicName  = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,248}$`)
)

func readPostgres(t *tomlfile.Table) *postgres.PostgresOptions {
	o := &postgres.PostgresOptions{URL: t.String("url", ""), Password: t.Password(), Schema: t.String("schema", "roomgate")}
	if !t.Has("url") {
		t.Reject("url", `is missing; add a line such as url = "postgres://roomgate@db.example:5432/buildings"`)
	} else if err := postgres.CheckPostgresURL(o.URL); err != nil {
		t.Reject("url", "%v", err)
	}
	if !schemaName.MatchString(o.Schema) || strings.HasPrefix(o.Schema, "pg_") {
		t.Reject("schema", `%.70q is no plain name; write up to 63 small letters, digits and "_", not starting with a digit or pg_`, o.Schema)
	}
	return o
}

func readKafka(t *tomlfile.Table) *kafka.KafkaOptions {
	secure := t.Bool("tls", t.Has("ca_file") || t.Has("cert_file"))
	o := &kafka.KafkaOptions{
		Brokers: t.Strings("brokers", nil), Topic: t.String("topic", "roomgate"),
		Login:     mqtt.ReadLogin(t, "", []mqtt.Broker{{TLS: true}}),
		Mechanism: tomlfile.Choice(t, "sasl", kafka.Scram512, kafka.Scram256, kafka.Plain),
	}
	if secure {
		o.Login.TLS = cmp.Or(o.Login.TLS, &tls.Config{MinVersion: tls.VersionTLS12})
	} else if o.Login.TLS != nil {
		t.Reject("tls", "is false, so the certificates have no effect; remove this line, or them")
	}
	if len(o.Brokers) == 0 {
		t.Reject("brokers", `needs an address, as in brokers = ["kafka-1:9092"]`)
	}
	for i, address := range o.Brokers {
		host, port, _ := net.SplitHostPort(address)
		if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 || host == "" || strings.ContainsAny(host, "@/") {
			t.Reject("brokers", `item %d is not just a host and a port; write it like "kafka-1:9092"`, i+1)
		}
	}
	if !topicName.MatchString(o.Topic) {
		t.Reject("topic", `%.70q is no Kafka topic; write up to 249 letters, digits, ".", "-" and "_"`, o.Topic)
	}
	if t.Has("username") && !t.Has("password_file") {
		t.Reject("password_file", "is missing, and a login needs it; name a file that holds the password")
	}
	return o
}
