package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
)

var codecs = map[string]kgo.CompressionCodec{
	"gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(),
	"lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
}

func main() {
	seeds := kgo.SeedBrokers(strings.Split(os.Args[2], ",")...)
	topic := os.Args[3]
	if os.Args[1] == "transact" {
		transact(connect(seeds, kgo.TransactionalID(topic)), topic)
	} else if os.Args[1] == "consume" {
		options := []kgo.Opt{seeds, kgo.ConsumeTopics(topic), kgo.ConsumerGroup(os.Args[4])}
		if len(os.Args) > 5 && os.Args[5] == "consumer" {
			options = append(options, kgo.ServerSideBalancer())
		}
		consume(connect(options...))
	} else if len(os.Args) > 4 {
		produce(connect(seeds, kgo.ProducerBatchCompression(codecs[os.Args[4]])), topic)
	} else {
		produce(connect(seeds), topic)
	}
}

func connect(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(options...)
	check(err)
	return client
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func produce(client *kgo.Client, topic string) {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var records []*kgo.Record
		for _, value := range strings.Fields(lines.Text()) {
			records = append(records, &kgo.Record{Topic: topic, Value: []byte(value)})
		}
		for _, result := range client.ProduceSync(context.Background(), records...) {
			if result.Err != nil {
				log.Print(result.Err)
				fmt.Println("failed", string(result.Record.Value))
			} else {
				fmt.Println("acked", string(result.Record.Value))
			}
		}
	}
}

func transact(client *kgo.Client, topic string) {
	isOpen := false
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		if !isOpen {
			check(client.BeginTransaction())
		}
		var err error
		var value string
		if value, isOpen = strings.CutPrefix(lines.Text(), "send "); isOpen {
			err = client.ProduceSync(context.Background(), &kgo.Record{Topic: topic, Value: []byte(value)}).FirstErr()
		} else {
			err = client.EndTransaction(context.Background(), value == "commit")
		}
		if err != nil {
			fmt.Println("error", err)
		} else {
			fmt.Println("done")
		}
	}
}

func consume(client *kgo.Client) {
	for {
		fetches := client.PollFetches(context.Background())
		fetches.EachError(func(_ string, _ int32, err error) { log.Print(err) })
		fetches.EachRecord(func(record *kgo.Record) { fmt.Println("read", string(record.Value)) })
	}
}
