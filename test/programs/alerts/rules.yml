# Run by `promtool test rules`. Each alert is shown to stay quiet, to fire, and to end.
rule_files: [../../../monitoring/alerts.yml]
evaluation_interval: 30s

tests:
  - name: a follower that stays out of the ISR fires a warning; a quick restart does not
    interval: 1m
    input_series:
      - series: kafka_server_replicamanager_underreplicatedpartitions{job="kafka", instance="1"}
        values: 0 2x2 0x5 2x9 0x2
      - series: kafka_server_replicamanager_underreplicatedpartitions{job="kafka", instance="2"}
        values: 0x9 1x9 0x2
    alert_rule_test:
      - { eval_time: 3m, alertname: KafkaUnderReplicatedPartitions }
      - eval_time: 16m
        alertname: KafkaUnderReplicatedPartitions
        exp_alerts:
          - exp_labels: { job: kafka, severity: warning }
            exp_annotations:
              summary: "Partitions with a replica outside the ISR: 3"
              description: Fewer brokers hold each new record than were assigned. Look for a dead, slow or cut-off follower.
      - { eval_time: 21m, alertname: KafkaUnderReplicatedPartitions }

  - name: a partition below its minimum keeps firing when its leadership moves
    interval: 1m
    input_series:
      - series: kafka_server_replicamanager_underminisrpartitioncount{job="kafka", instance="1"}
        values: 0 1 1 0 0 0
      - series: kafka_server_replicamanager_underminisrpartitioncount{job="kafka", instance="2"}
        values: 0 0 0 1 1 0
    alert_rule_test:
      - { eval_time: 1m30s, alertname: KafkaUnderMinIsrPartitions }
      - eval_time: 3m
        alertname: KafkaUnderMinIsrPartitions
        exp_alerts:
          - exp_labels: { job: kafka, severity: critical }
            exp_annotations:
              summary: "Partitions below min.insync.replicas: 1"
              description: They refuse acks=all writes. Bring a follower back; a lower minimum trades safety for writes.
      - { eval_time: 5m, alertname: KafkaUnderMinIsrPartitions }

  - name: offline partitions are counted once, however many controllers report them
    interval: 1m
    input_series:
      - series: kafka_controller_kafkacontroller_offlinepartitionscount{job="kafka", instance="a"}
        values: 0 2 2 0
      - series: kafka_controller_kafkacontroller_offlinepartitionscount{job="kafka", instance="b"}
        values: 0 2 2 0
    alert_rule_test:
      - { eval_time: 1m, alertname: KafkaOfflinePartitions }
      - eval_time: 2m
        alertname: KafkaOfflinePartitions
        exp_alerts:
          - exp_labels: { job: kafka, severity: critical }
            exp_annotations:
              summary: "Partitions without a leader: 2"
              description: Nobody can read or write them. Start a member of the last ISR; an unclean election can lose records.
      - { eval_time: 3m, alertname: KafkaOfflinePartitions }

  - name: one unclean election fires at once; a controller's restart does not
    interval: 1m
    input_series:
      - series: kafka_controller_controllerstats_uncleanleaderelections_total{job="kafka", instance="a"}
        values: 0x4 1x19 0x5
    alert_rule_test:
      - { eval_time: 4m, alertname: KafkaUncleanLeaderElection }
      - eval_time: 5m
        alertname: KafkaUncleanLeaderElection
        exp_alerts:
          - exp_labels: { job: kafka, severity: critical }
            exp_annotations:
              summary: A replica outside the ISR became leader in the last 15 minutes
              description: Acknowledged records may be lost, and no producer is told. Find out what the old leader held.
      - { eval_time: 27m, alertname: KafkaUncleanLeaderElection }

  - name: both not-enough-replicas errors count; one burst and other errors do not
    interval: 30s
    input_series:
      - series: kafka_network_requestmetrics_errors_total{job="kafka", request="Produce", error="NOT_ENOUGH_REPLICAS"}
        values: 0 0 50x17 50+60x20 1250x10
      - series: kafka_network_requestmetrics_errors_total{job="kafka", request="Produce", error="NOT_ENOUGH_REPLICAS_AFTER_APPEND"}
        values: 0x19 0+30x20 600x10
      - series: kafka_network_requestmetrics_errors_total{job="kafka", request="Produce", error="NONE"}
        values: 0+3000x51
    alert_rule_test:
      - { eval_time: 2m, alertname: KafkaNotEnoughReplicasErrors }
      - { eval_time: 9m, alertname: KafkaNotEnoughReplicasErrors }
      - eval_time: 16m
        alertname: KafkaNotEnoughReplicasErrors
        exp_alerts:
          - exp_labels: { job: kafka, severity: critical }
            exp_annotations:
              summary: "Writes fail for want of in-sync replicas: 3 a second"
              description: Producers with acks=all are refused, and give up after delivery.timeout.ms. Bring a follower back.
      - { eval_time: 24m, alertname: KafkaNotEnoughReplicasErrors }

  - name: a dead controller fires; a standby alone does not end it
    interval: 1m
    input_series:
      - series: kafka_controller_kafkacontroller_activecontrollercount{job="kafka", instance="a"}
        values: 1 1 stale _ _ 1
      - series: kafka_controller_kafkacontroller_activecontrollercount{job="kafka", instance="b"}
        values: 0x5
    alert_rule_test:
      - { eval_time: 1m, alertname: KafkaNoActiveController }
      - eval_time: 4m
        alertname: KafkaNoActiveController
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: No controller is active
              description: Leaders keep serving, but a dead one is not replaced and no ISR can change. Start the controller.
      - { eval_time: 5m, alertname: KafkaNoActiveController }
