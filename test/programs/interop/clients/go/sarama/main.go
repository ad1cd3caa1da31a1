package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/IBM/sarama"
)

func main() {
	brokers, topic := strings.Split(os.Args[2], ","), os.Args[3]
	config := sarama.NewConfig()
	if os.Args[1] == "admin" {
		admin, err := sarama.NewClusterAdmin(brokers, config)
		check(err)
		administer(admin, topic, os.Args[4])
		return
	}
	if os.Args[1] == "pinned" {
		pinned(brokers, topic, os.Args[4], config)
		return
	}
	if os.Args[1] == "consume" {
		config.Consumer.Offsets.Initial = sarama.OffsetOldest
		group, err := sarama.NewConsumerGroup(brokers, os.Args[4], config)
		check(err)
		consume(group, topic)
	}
	if len(os.Args) > 4 {
		check(config.Producer.Compression.UnmarshalText([]byte(os.Args[4])))
	}
	config.Producer.Return.Successes = true // A SyncProducer demands it.
	if os.Args[1] == "transact" {
		transact(brokers, topic, config)
		return
	}
	producer, err := sarama.NewSyncProducer(brokers, config)
	check(err)
	produce(producer, topic)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func produce(producer sarama.SyncProducer, topic string) {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		values := strings.Fields(lines.Text())
		var messages []*sarama.ProducerMessage
		for _, value := range values {
			messages = append(messages, &sarama.ProducerMessage{Topic: topic, Value: sarama.StringEncoder(value)})
		}
		outcome := "acked"
		if err := producer.SendMessages(messages); err != nil {
			log.Print(err)
			outcome = "failed"
		}
		for _, value := range values {
			fmt.Println(outcome, value)
		}
	}
}

// Consume returns at each rebalance, and is meant to be called in a loop.
func consume(group sarama.ConsumerGroup, topic string) {
	for {
		if err := group.Consume(context.Background(), []string{topic}, printer{}); err != nil {
			log.Print(err)
			time.Sleep(250 * time.Millisecond)
		}
	}
}

type printer struct{}

func (printer) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (printer) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (printer) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for message := range claim.Messages() {
		fmt.Println("read", string(message.Value))
		session.MarkMessage(message, "")
	}
	return nil
}
