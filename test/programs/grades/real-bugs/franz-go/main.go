// franz-go 1.20.6 takes REQUEST_TIMED_OUT to mean that a write was not stored, and so lets its deadline cancel it. The
// next record gets the same sequence number, and the broker acknowledges that record as a duplicate without storing it.
// 1.20.7 does not cancel a write that may have been stored.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

func main() {
	running, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	client, err := kgo.NewClient(
		kgo.SeedBrokers(strings.Split(os.Getenv("KAFKA_BOOTSTRAP_SERVERS"), ",")...),
		kgo.ConsumerGroup("billing"),
		kgo.ConsumeTopics("orders"),
		kgo.DisableAutoCommit(),
		kgo.BlockRebalanceOnPoll(),
		kgo.FetchMaxWait(500*time.Millisecond),
		kgo.RequiredAcks(kgo.AllISRAcks()),
		kgo.ProduceRequestTimeout(2*time.Second),
	)
	if err != nil {
		log.Fatal(err)
	}
	defer client.CloseAllowingRebalance()

	for running.Err() == nil {
		if orders := client.PollRecords(running, 100).Records(); len(orders) > 0 {
			billAll(client, orders)
			if err := client.CommitRecords(context.Background(), orders...); err != nil {
				log.Printf("The commit failed: %v", err)
			}
		}
		client.AllowRebalance()
	}
}

// billAll returns once every order has its invoice. An order whose write fails waits for the next round.
func billAll(client *kgo.Client, orders []*kgo.Record) {
	for len(orders) > 0 {
		var failed []*kgo.Record
		for _, order := range orders {
			if err := bill(client, order); err != nil {
				log.Printf("The write for %s failed: %v", order.Value, err)
				failed = append(failed, order)
			}
		}
		orders = failed
	}
}

func bill(client *kgo.Client, record *kgo.Record) error {
	var body struct{ Order string }
	if err := json.Unmarshal(record.Value, &body); err != nil {
		log.Fatal(err)
	}
	invoice, _ := json.Marshal(map[string]string{"invoice": body.Order})
	deadline, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	return client.ProduceSync(deadline, &kgo.Record{Topic: "invoices", Key: []byte(body.Order), Value: invoice}).FirstErr()
}
