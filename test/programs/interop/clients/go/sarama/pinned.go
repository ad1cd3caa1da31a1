package main

import (
	"context"
	"encoding/json"
	"os"

	"github.com/IBM/sarama"
)

// Assumes that the brokers run the given release, without asking them. It makes a topic, writes to it, reads it in a
// group of the same name, and prints what it saw.
func pinned(brokers []string, topic, release string, config *sarama.Config) {
	version, err := sarama.ParseKafkaVersion(release + ".0")
	check(err)
	config.Version = version
	config.ApiVersionsRequest = false
	config.Producer.Return.Successes = true
	config.Consumer.Offsets.Initial = sarama.OffsetOldest

	admin, err := sarama.NewClusterAdmin(brokers, config)
	check(err)
	check(admin.CreateTopic(topic, &sarama.TopicDetail{NumPartitions: 1, ReplicationFactor: 1}, false))
	producer, err := sarama.NewSyncProducer(brokers, config)
	check(err)
	_, _, err = producer.SendMessage(&sarama.ProducerMessage{Topic: topic, Value: sarama.StringEncoder(release)})
	check(err)

	group, err := sarama.NewConsumerGroup(brokers, topic, config)
	check(err)
	reader := &firstReader{}
	check(group.Consume(context.Background(), []string{topic}, reader))
	check(group.Close())

	offsets, err := admin.ListConsumerGroupOffsets(topic, map[string][]int32{topic: {0}})
	check(err)
	described, err := admin.DescribeConsumerGroups([]string{topic})
	check(err)
	listed, err := admin.ListConsumerGroups()
	check(err)
	check(admin.DeleteTopic(topic))
	check(json.NewEncoder(os.Stdout).Encode(map[string]any{
		"read": reader.value, "committed": offsets.GetBlock(topic, 0).Offset,
		"state": described[0].State, "isListed": listed[topic] == "consumer",
	}))
}

type firstReader struct {
	printer
	value string
}

// Returning ends the session.
func (reader *firstReader) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	message := <-claim.Messages()
	reader.value = string(message.Value)
	session.MarkMessage(message, "")
	session.Commit()
	return nil
}
