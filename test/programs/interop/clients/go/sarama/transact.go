package main

import (
	"bufio"
	"fmt"
	"os"
	"strings"

	"github.com/IBM/sarama"
)

func transact(brokers []string, topic string, config *sarama.Config) {
	// sarama demands these settings of a transactional producer.
	config.Producer.Transaction.ID = topic
	config.Producer.Idempotent = true
	config.Producer.RequiredAcks = sarama.WaitForAll
	config.Net.MaxOpenRequests = 1
	// sarama's default retries run out before a failover ends.
	config.Producer.Retry.Max = 600
	config.Producer.Transaction.Retry.Max = 600
	producer, err := sarama.NewSyncProducer(brokers, config)
	check(err)

	isOpen := false
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		if !isOpen {
			check(producer.BeginTxn())
		}
		var value string
		if value, isOpen = strings.CutPrefix(lines.Text(), "send "); isOpen {
			_, _, err = producer.SendMessage(&sarama.ProducerMessage{Topic: topic, Value: sarama.StringEncoder(value)})
		} else if value == "commit" {
			err = producer.CommitTxn()
		} else {
			err = producer.AbortTxn()
		}
		if err != nil {
			fmt.Println("error", err)
		} else {
			fmt.Println("done")
		}
	}
}
