package main

import (
	"encoding/json"
	"os"

	"github.com/IBM/sarama"
)

// Makes one admin call after another about a topic and a group that has committed in it, and prints what each said.
func administer(admin sarama.ClusterAdmin, topic, group string) {
	said := map[string]any{}
	partitions := map[string][]int32{topic: {0}}
	committed := func() int64 {
		offsets, err := admin.ListConsumerGroupOffsets(group, partitions)
		check(err)
		return offsets.GetBlock(topic, 0).Offset
	}

	configs, err := admin.DescribeConfig(sarama.ConfigResource{
		Type: sarama.TopicResource, Name: topic, ConfigNames: []string{"retention.ms"},
	})
	check(err)
	said["retention"] = configs[0].Value

	elections, err := admin.ElectLeaders(sarama.PreferredElection, partitions)
	check(err)
	said["election"] = elections[topic][0].ErrorCode

	brokers, _, err := admin.DescribeCluster()
	check(err)
	said["broker"] = brokers[0].Addr()

	said["committed"] = committed()
	check(admin.DeleteConsumerGroup(group))
	said["committedAfterDeletion"] = committed()

	check(admin.DeleteRecords(topic, map[int32]int64{0: 1}))
	check(json.NewEncoder(os.Stdout).Encode(said))
}
