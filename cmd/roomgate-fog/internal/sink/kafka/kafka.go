package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"roomgate/cmd/roomgate-fog/internal/sink"
	"roomgate/gateway/platform/mqtt"
)

// Mechanism is a way to log in to Kafka.
type Mechanism string

// The mechanisms.
const (
	Plain    Mechanism = "plain"
	Scram256 Mechanism = "scram-sha-256"
	Scram512 Mechanism = "scram-sha-512"
)

// KafkaOptions is the [kafka] table.
type KafkaOptions struct {
	Brokers []string
	Topic   string
	// Login turns on TLS if it has TLS, and SASL if it has a Username.
	Login     mqtt.Login
	Mechanism Mechanism
}

type kafka struct {
	KafkaOptions
	client *kgo.Client
	pace   sink.Pacer
}

// NewKafka returns a sink that produces each record as JSON, keyed by
// "gateway/room", and waits for all replicas that are in sync.
func NewKafka(options KafkaOptions) sink.Sink { return &kafka{KafkaOptions: options} }

func (*kafka) Name() string { return "kafka" }

func (k *kafka) Close() {
	if k.client != nil {
		k.client.Close()
		k.client = nil
	}
}

func (k *kafka) Write(ctx context.Context, batch []sink.Record) (done int, refused []sink.Refusal, err error) {
	if k.client == nil {
		err = k.connect(ctx)
	}
	if err == nil {
		done, err = sink.InParts(ctx, &k.pace, batch, k.producer(), func(r sink.Record, err error) { refused = append(refused, sink.Refusal{Record: r, Reason: err}) }, kafkaRefuses)
	}
	if err != nil {
		k.Close()
		err = fmt.Errorf("%w; %s", err, k.fix(err))
	}
	return done, refused, err
}

func (k *kafka) connect(ctx context.Context) (err error) {
	// The producer is idempotent by default, so its own retries keep the order.
	options := []kgo.Opt{
		kgo.SeedBrokers(k.Brokers...), kgo.ClientID(cmp.Or(k.Login.ClientID, "roomgate-fog")),
		kgo.DefaultProduceTopic(k.Topic), kgo.AllowAutoTopicCreation(),
		kgo.RequiredAcks(kgo.AllISRAcks()), kgo.ProducerLinger(0),
	}
	if k.Login.TLS != nil {
		options = append(options, kgo.DialTLSConfig(k.Login.TLS))
	}
	if k.Login.Username != "" {
		options = append(options, kgo.SASL(k.mechanism()))
	}
	if k.client, err = kgo.NewClient(options...); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, sink.WriteTimeout)
	defer cancel()
	return k.client.Ping(ctx)
}

func (k *kafka) mechanism() sasl.Mechanism {
	auth := scram.Auth{User: k.Login.Username, Pass: string(k.Login.Password)}
	switch k.Mechanism {
	case Plain:
		return plain.Auth{User: auth.User, Pass: auth.Pass}.AsMechanism()
	case Scram256:
		return auth.AsSha256Mechanism()
	}
	return auth.AsSha512Mechanism()
}

// producer returns a function that produces those records that it has not yet.
func (k *kafka) producer() func(context.Context, []sink.Record) error {
	produced := map[*sink.Record]bool{}
	return func(ctx context.Context, batch []sink.Record) (first error) {
		// A request in flight heeds no context, but ends with the client.
		defer context.AfterFunc(ctx, k.client.Close)()
		var messages []*kgo.Record
		sources := map[*kgo.Record]*sink.Record{}
		for i := range batch {
			if r := &batch[i]; !produced[r] {
				line := sink.JSONLine(r.JSON)
				message := &kgo.Record{Key: []byte(r.Gateway + "/" + r.Room), Value: line[:len(line)-1]}
				messages, sources[message] = append(messages, message), r
			}
		}
		for _, result := range k.client.ProduceSync(ctx, messages...) {
			produced[sources[result.Record]] = result.Err == nil
			first = cmp.Or(first, result.Err)
		}
		return cmp.Or(ctx.Err(), first)
	}
}

func kafkaRefuses(err error) bool {
	return errors.Is(err, kerr.MessageTooLarge) || errors.Is(err, kerr.RecordListTooLarge) || errors.Is(err, kerr.InvalidRecord)
}

func (k *kafka) fix(err error) string {
	switch {
	case errors.Is(err, kerr.UnknownTopicOrPartition):
		return fmt.Sprintf("create the topic %q", k.Topic)
	case errors.Is(err, kerr.SaslAuthenticationFailed), errors.Is(err, kerr.UnsupportedSaslMechanism):
		return "check username, password_file and sasl"
	case errors.Is(err, kerr.TopicAuthorizationFailed), errors.Is(err, kerr.ClusterAuthorizationFailed):
		return fmt.Sprintf("let this user write to the topic %q", k.Topic)
	}
	return "see that the cluster runs with enough replicas in sync, and that brokers, tls and the login fit it"
}
