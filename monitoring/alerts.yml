# Prometheus alert rules. They use only the names that the JMX exporter's example rules give Kafka's own metrics.
groups:
  - name: kafka-replication
    rules:
      - alert: KafkaUnderReplicatedPartitions
        expr: sum by (job) (kafka_server_replicamanager_underreplicatedpartitions) > 0
        # A restarted broker is out of sync for a while, and that is no reason to wake anyone.
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Partitions with a replica outside the ISR: {{ $value }}"
          description: Fewer brokers hold each new record than were assigned. Look for a dead, slow or cut-off follower.

      - alert: KafkaUnderMinIsrPartitions
        expr: sum by (job) (kafka_server_replicamanager_underminisrpartitioncount) > 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "Partitions below min.insync.replicas: {{ $value }}"
          description: They refuse acks=all writes. Bring a follower back; a lower minimum trades safety for writes.

      - alert: KafkaOfflinePartitions
        expr: max by (job) (kafka_controller_kafkacontroller_offlinepartitionscount) > 0
        for: 30s
        labels:
          severity: critical
        annotations:
          summary: "Partitions without a leader: {{ $value }}"
          description: Nobody can read or write them. Start a member of the last ISR; an unclean election can lose records.

      - alert: KafkaUncleanLeaderElection
        expr: sum by (job) (increase(kafka_controller_controllerstats_uncleanleaderelections_total[15m])) > 0
        labels:
          severity: critical
        annotations:
          summary: A replica outside the ISR became leader in the last 15 minutes
          description: Acknowledged records may be lost, and no producer is told. Find out what the old leader held.

      - alert: KafkaNotEnoughReplicasErrors
        expr: >-
          sum by (job) (rate(kafka_network_requestmetrics_errors_total{
            request="Produce", error=~"NOT_ENOUGH_REPLICAS(_AFTER_APPEND)?"
          }[2m])) > 0
        # This is longer than the rate's window, so that the errors of one failover do not fire the alert.
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: "Writes fail for want of in-sync replicas: {{ $value | humanize }} a second"
          description: Producers with acks=all are refused, and give up after delivery.timeout.ms. Bring a follower back.

      - alert: KafkaNoActiveController
        # Only the controller counts offline partitions and unclean elections, so without it those alerts stay silent.
        expr: absent(kafka_controller_kafkacontroller_activecontrollercount == 1)
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: No controller is active
          description: Leaders keep serving, but a dead one is not replaced and no ISR can change. Start the controller.
