package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/segmentio/kafka-go"
)

func main() {
	brokers, topic := strings.Split(os.Args[2], ","), os.Args[3]
	switch os.Args[1] {
	case "create":
		connection, err := kafka.Dial("tcp", brokers[0])
		check(err)
		check(connection.CreateTopics(kafka.TopicConfig{Topic: topic, NumPartitions: 2, ReplicationFactor: 1}))
	case "consume":
		consume(kafka.NewReader(kafka.ReaderConfig{Brokers: brokers, Topic: topic, GroupID: os.Args[4]}))
	default:
		// kafka-go's default is acks=0, under which nothing is ever acknowledged.
		writer := &kafka.Writer{Addr: kafka.TCP(brokers...), Topic: topic, RequiredAcks: kafka.RequireAll}
		if len(os.Args) > 4 {
			check(writer.Compression.UnmarshalText([]byte(os.Args[4])))
		}
		produce(writer)
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func produce(writer *kafka.Writer) {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		values := strings.Fields(lines.Text())
		var messages []kafka.Message
		for _, value := range values {
			messages = append(messages, kafka.Message{Value: []byte(value)})
		}
		outcome := "acked"
		if err := writer.WriteMessages(context.Background(), messages...); err != nil {
			log.Print(err)
			outcome = "failed"
		}
		for _, value := range values {
			fmt.Println(outcome, value)
		}
	}
}

// ReadMessage would drop a message whose commit fails, so the two steps are taken apart.
func consume(reader *kafka.Reader) {
	for {
		message, err := reader.FetchMessage(context.Background())
		if err == nil {
			fmt.Println("read", string(message.Value))
			err = reader.CommitMessages(context.Background(), message)
		}
		if err != nil {
			log.Print(err)
		}
	}
}
