// Every broker and topic config of Kafka 3.5 and 4.4 that does not act here. Those that act are in server.ts.
// test/kafka/same-defaults.test.ts holds the names, types and defaults against Kafka's own.

/** Without `lacks`, these configs have no bearing on what tidemark shows, and any value is accepted. */
export interface ConfigGroup {
  /** Words of the form `name:type=default`. One without "=" has no default. MAX is Java's Long.MAX_VALUE. */
  readonly rows: string;
  /** Why a value would change the outcome, to finish the sentence "tidemark ...". The default never does. */
  readonly lacks?: string;
  /** Values besides the default that tidemark can honour, despite what it `lacks`. */
  readonly harmless?: RegExp;
  /** Why the values are not even stored. DescribeConfigs would report something untrue, or give away a password. */
  readonly dropped?: string;
}

const PLACE = "tidemark takes ids, addresses and folders from its own options";
const SECURITY = "tidemark serves plaintext only, and asks for no login";
const NOT_OFF = /^(true|[1-9]\d*)$/;
const NOT_BEFORE_0_11 = /^(0\.11|[1-9])/;

export const KAFKA_TOPIC_CONFIGS: readonly ConfigGroup[] = [
  {
    lacks: "has no tiered storage, so retention would delete what Kafka keeps",
    rows: "remote.storage.enable:boolean=false",
  },
  {
    lacks: "would accept records that Kafka refuses for their timestamps",
    rows: "message.timestamp.before.max.ms:long=MAX message.timestamp.difference.max.ms:long=MAX",
  },
  {
    lacks: "has a fixed limit on decompressed records, 64 MiB",
    rows: "max.decompressed.message.bytes:int=2147483639",
  },
  {
    lacks: "has no message format from before Kafka 0.11",
    harmless: NOT_BEFORE_0_11,
    rows: "message.format.version:string=3.0-IV1",
  },
  {
    lacks: "takes a segment's size from segment.bytes only, however small",
    rows: "internal.segment.bytes:int",
  },
  // These concern files, the level of compression, throttles, tiered storage and share groups.
  {
    rows: `
      compression.lz4.level:int=9 errors.deadletterqueue.group.enable:boolean=false file.delete.delay.ms:long=60000
      follower.replication.throttled.replicas:list=
      leader.replication.throttled.replicas:list= local.retention.bytes:long=-2 local.retention.ms:long=-2
      message.downconversion.enable:boolean=true preallocate:boolean=false remote.copy.lag.bytes:long=-1
      remote.copy.lag.ms:long=0 remote.log.copy.disable:boolean=false remote.log.delete.on.disable:boolean=false`,
  },
];

export const KAFKA_BROKER_CONFIGS: readonly ConfigGroup[] = [
  {
    lacks: "has no ACLs, and would allow what Kafka denies",
    rows: "authorizer.class.name:string=",
  },
  {
    lacks: "runs no Java plugins, and would allow what the policy denies",
    rows: "alter.config.policy.class.name:class create.topic.policy.class.name:class",
  },
  {
    lacks: "has no quotas or throttles",
    rows: `
      client.quota.callback.class:class leader.replication.throttled.rate:long=MAX
      follower.replication.throttled.rate:long=MAX`,
  },
  {
    lacks: "has no tiered storage, so retention would delete what Kafka keeps",
    rows: "remote.log.storage.system.enable:boolean=false",
  },
  {
    lacks: "always hands over leadership on a stop; a kill shows a stop without that",
    harmless: NOT_OFF,
    rows: "controlled.shutdown.enable:boolean=true controlled.shutdown.max.retries:int=3",
  },
  {
    lacks: "always runs the log cleaner",
    harmless: NOT_OFF,
    rows: "log.cleaner.enable:boolean=true log.cleaner.threads:int=1",
  },
  {
    lacks: "always makes a commit wait for the whole ISR",
    rows: "offsets.commit.required.acks:short=-1",
  },
  {
    lacks: "answers a follower's fetch as soon as there is a record",
    harmless: /^[01]$/,
    rows: "replica.fetch.min.bytes:int=1",
  },
  {
    lacks: "serves consumers from leaders only",
    harmless: /^$|\.LeaderSelector$/,
    rows: "replica.selector.class:string",
  },
  {
    lacks: "shows the replication of Kafka before 0.11 through replica.truncation.policy only",
    harmless: NOT_BEFORE_0_11,
    rows: "inter.broker.protocol.version:string=3.5-IV2",
  },
  {
    lacks: "does not limit the size of a group",
    rows: "group.max.size:int=2147483647",
  },
  {
    lacks: "has only the classic group protocol",
    harmless: /\bclassic\b/i,
    rows: "group.coordinator.rebalance.protocols:list=classic,consumer,streams",
  },
  {
    lacks: "limits connections through max.connections only",
    rows: `
      max.connection.creation.rate:int=2147483647 max.connections.per.ip:int=2147483647
      max.connections.per.ip.overrides:string=`,
  },
  {
    dropped: PLACE,
    rows: `
      advertised.listeners:list broker.id:int=-1 control.plane.listener.name:string controller.listener.names:list
      controller.quorum.bootstrap.servers:list= controller.quorum.voters:list= cordoned.log.dirs:list=
      early.start.listeners:list inter.broker.listener.name:string
      listener.security.protocol.map:string=SASL_SSL:SASL_SSL,PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_PLAINTEXT:SASL_PLAINTEXT
      listeners:list=PLAINTEXT://:9092 log.dir:list=/tmp/kafka-logs log.dirs:list metadata.log.dir:string node.id:int
      process.roles:list remote.log.metadata.manager.listener.name:string zookeeper.connect:string`,
  },
  {
    dropped: "tidemark fences a silent broker after broker.session.timeout.ms",
    rows: "zookeeper.session.timeout.ms:int=18000",
  },
  {
    dropped: SECURITY,
    rows: `
      config.providers:list= delegation.token.expiry.check.interval.ms:long=3600000
      delegation.token.expiry.time.ms:long=86400000 delegation.token.master.key:password
      delegation.token.max.lifetime.ms:long=604800000 delegation.token.secret.key:password
      password.encoder.cipher.algorithm:string=AES/CBC/PKCS5Padding password.encoder.iterations:int=4096
      password.encoder.key.length:int=128 password.encoder.keyfactory.algorithm:string
      password.encoder.old.secret:password password.encoder.secret:password
      principal.builder.class:class=org.apache.kafka.common.security.authenticator.DefaultKafkaPrincipalBuilder
      sasl.client.callback.handler.class:class sasl.enabled.mechanisms:list=GSSAPI sasl.jaas.config:password
      sasl.kerberos.kinit.cmd:string=/usr/bin/kinit sasl.kerberos.min.time.before.relogin:long=60000
      sasl.kerberos.principal.to.local.rules:list=DEFAULT sasl.kerberos.service.name:string
      sasl.kerberos.ticket.renew.jitter:double=0.05 sasl.kerberos.ticket.renew.window.factor:double=0.8
      sasl.login.callback.handler.class:class sasl.login.class:class sasl.login.connect.timeout.ms:int
      sasl.login.read.timeout.ms:int sasl.login.refresh.buffer.seconds:short=300
      sasl.login.refresh.min.period.seconds:short=60 sasl.login.refresh.window.factor:double=0.8
      sasl.login.refresh.window.jitter:double=0.05 sasl.login.retry.backoff.max.ms:long=10000
      sasl.login.retry.backoff.ms:long=100 sasl.mechanism.controller.protocol:string=GSSAPI
      sasl.mechanism.inter.broker.protocol:string=GSSAPI sasl.oauthbearer.allow.unverified.audience:boolean=false
      sasl.oauthbearer.allow.unverified.issuer:boolean=false sasl.oauthbearer.assertion.algorithm:string=RS256
      sasl.oauthbearer.assertion.claim.aud:string sasl.oauthbearer.assertion.claim.exp.seconds:int=300
      sasl.oauthbearer.assertion.claim.iss:string sasl.oauthbearer.assertion.claim.jti.include:boolean=false
      sasl.oauthbearer.assertion.claim.nbf.seconds:int=60 sasl.oauthbearer.assertion.claim.sub:string
      sasl.oauthbearer.assertion.file:string sasl.oauthbearer.assertion.private.key.file:string
      sasl.oauthbearer.assertion.private.key.passphrase:password sasl.oauthbearer.assertion.template.file:string
      sasl.oauthbearer.client.credentials.client.id:string sasl.oauthbearer.client.credentials.client.secret:password
      sasl.oauthbearer.clock.skew.seconds:int=30 sasl.oauthbearer.expected.audience:list=
      sasl.oauthbearer.expected.issuer:string sasl.oauthbearer.jwks.endpoint.refresh.ms:long=3600000
      sasl.oauthbearer.jwks.endpoint.retry.backoff.max.ms:long=10000
      sasl.oauthbearer.jwks.endpoint.retry.backoff.ms:long=100 sasl.oauthbearer.jwks.endpoint.url:string
      sasl.oauthbearer.jwt.retriever.class:class=org.apache.kafka.common.security.oauthbearer.DefaultJwtRetriever
      sasl.oauthbearer.jwt.validator.class:class=org.apache.kafka.common.security.oauthbearer.DefaultJwtValidator
      sasl.oauthbearer.scope:string sasl.oauthbearer.scope.claim.name:string=scope
      sasl.oauthbearer.sub.claim.name:string=sub sasl.oauthbearer.token.endpoint.url:string
      sasl.server.callback.handler.class:class sasl.server.max.receive.size:int=524288
      security.inter.broker.protocol:string=PLAINTEXT security.providers:string ssl.allow.dn.changes:boolean=false
      ssl.allow.san.changes:boolean=false ssl.cipher.suites:list= ssl.client.auth:string=none
      ssl.enabled.protocols:list=TLSv1.2,TLSv1.3 ssl.endpoint.identification.algorithm:string=https
      ssl.engine.factory.class:class ssl.key.password:password ssl.keymanager.algorithm:string=SunX509
      ssl.keystore.certificate.chain:password ssl.keystore.key:password ssl.keystore.location:string
      ssl.keystore.password:password ssl.keystore.type:string=JKS ssl.principal.mapping.rules:string=DEFAULT
      ssl.protocol:string=TLSv1.3 ssl.provider:string ssl.secure.random.implementation:string
      ssl.trustmanager.algorithm:string=PKIX ssl.truststore.certificates:password ssl.truststore.location:string
      ssl.truststore.password:password ssl.truststore.type:string=JKS zookeeper.ssl.cipher.suites:list
      zookeeper.ssl.client.enable:boolean=false zookeeper.ssl.crl.enable:boolean=false
      zookeeper.ssl.enabled.protocols:list zookeeper.ssl.endpoint.identification.algorithm:string=HTTPS
      zookeeper.ssl.keystore.location:string zookeeper.ssl.keystore.password:password zookeeper.ssl.keystore.type:string
      zookeeper.ssl.ocsp.enable:boolean=false zookeeper.ssl.protocol:string=TLSv1.2
      zookeeper.ssl.truststore.location:string zookeeper.ssl.truststore.password:password
      zookeeper.ssl.truststore.type:string super.users:string allow.everyone.if.no.acl.found:boolean=false`,
  },
  // A transaction coordinator loads its log in one piece, and has no two-phase commit.
  {
    rows: `
      transaction.state.log.load.buffer.size:int=5242880 transaction.two.phase.commit.enable:boolean=false`,
  },
  // The limits on a consumer group's own configs, which tidemark lacks, and the tuning of its coordinator.
  {
    rows: `
      group.consumer.assignor.offload.enable:boolean=true group.consumer.max.assignment.interval.ms:int=15000
      group.consumer.max.heartbeat.interval.ms:int=15000 group.consumer.max.session.timeout.ms:int=60000
      group.consumer.migration.policy:string=bidirectional group.consumer.min.assignment.interval.ms:int=0
      group.consumer.min.heartbeat.interval.ms:int=5000 group.consumer.min.session.timeout.ms:int=45000
      group.consumer.regex.refresh.interval.ms:int=600000`,
  },
  // Share groups and Streams groups. A client that asks for one is refused.
  {
    rows: `
      errors.deadletterqueue.auto.create.topics.enable:boolean=false
      errors.deadletterqueue.topic.name.prefix:string=dlq. group.share.assignment.interval.ms:int=1000
      group.share.assignor.offload.enable:boolean=true group.share.assignors:list=simple
      group.share.delivery.count.limit:int=5
      group.share.dlq.manager.class.name:string=org.apache.kafka.server.share.dlq.DefaultShareGroupDLQManager
      group.share.heartbeat.interval.ms:int=5000 group.share.initialize.retry.interval.ms:int=30000
      group.share.max.assignment.interval.ms:int=15000 group.share.max.delivery.count.limit:int=10
      group.share.max.heartbeat.interval.ms:int=15000 group.share.max.partition.max.record.locks:int=4000
      group.share.max.record.lock.duration.ms:int=60000 group.share.max.session.timeout.ms:int=60000
      group.share.max.share.sessions:int=2000 group.share.max.size:int=200 group.share.min.assignment.interval.ms:int=0
      group.share.min.delivery.count.limit:int=2 group.share.min.heartbeat.interval.ms:int=5000
      group.share.min.partition.max.record.locks:int=100 group.share.min.record.lock.duration.ms:int=15000
      group.share.min.session.timeout.ms:int=45000 group.share.partition.max.record.locks:int=2000
      group.share.persister.class.name:string=org.apache.kafka.server.share.persister.DefaultStatePersister
      group.share.record.lock.duration.ms:int=30000 group.share.session.timeout.ms:int=45000
      group.streams.acceptable.recovery.lag:long=10000 group.streams.assignment.interval.ms:int=1000
      group.streams.assignor.offload.enable:boolean=true group.streams.assignors:list=sticky
      group.streams.heartbeat.interval.ms:int=5000 group.streams.initial.rebalance.delay.ms:int=3000
      group.streams.max.assignment.interval.ms:int=15000 group.streams.max.heartbeat.interval.ms:int=15000
      group.streams.max.session.timeout.ms:int=60000 group.streams.max.size:int=2147483647
      group.streams.max.standby.replicas:int=2 group.streams.max.warmup.replicas:int=20
      group.streams.min.assignment.interval.ms:int=0 group.streams.min.heartbeat.interval.ms:int=5000
      group.streams.min.session.timeout.ms:int=45000 group.streams.min.task.offset.interval.ms:int=15000
      group.streams.num.standby.replicas:int=0 group.streams.num.warmup.replicas:int=2
      group.streams.rack.aware.assignment.tags:list= group.streams.session.timeout.ms:int=45000
      group.streams.task.offset.interval.ms:int=60000 group.streams.topology.description.plugin.class:class
      share.coordinator.append.linger.ms:int=-1 share.coordinator.cached.buffer.max.bytes:int=1048588
      share.coordinator.cold.partition.snapshot.interval.ms:int=300000 share.coordinator.load.buffer.size:int=5242880
      share.coordinator.snapshot.update.records.per.snapshot:int=500
      share.coordinator.state.topic.compression.codec:int=0 share.coordinator.state.topic.min.isr:short=2
      share.coordinator.state.topic.num.partitions:int=50 share.coordinator.state.topic.prune.interval.ms:int=300000
      share.coordinator.state.topic.replication.factor:short=3 share.coordinator.state.topic.segment.bytes:int=104857600
      share.coordinator.threads:int=1 share.coordinator.write.timeout.ms:int=5000
      share.fetch.purgatory.purge.interval.requests:int=1000`,
  },
  // Tiered storage, while it is off.
  {
    rows: `
      follower.fetch.last.tiered.offset.enable:boolean=false remote.fetch.max.wait.ms:int=500
      remote.list.offsets.request.timeout.ms:long=30000 remote.log.index.file.cache.total.size.bytes:long=1073741824
      remote.log.index.file.cache.ttl.ms:long=900000 remote.log.manager.copier.thread.pool.size:int=10
      remote.log.manager.copy.max.bytes.per.second:long=MAX remote.log.manager.copy.quota.window.num:int=11
      remote.log.manager.copy.quota.window.size.seconds:int=1 remote.log.manager.expiration.thread.pool.size:int=10
      remote.log.manager.fetch.max.bytes.per.second:long=MAX remote.log.manager.fetch.quota.window.num:int=11
      remote.log.manager.fetch.quota.window.size.seconds:int=1 remote.log.manager.follower.thread.pool.size:int=2
      remote.log.manager.task.interval.ms:long=30000 remote.log.manager.task.retry.backoff.max.ms:long=30000
      remote.log.manager.task.retry.backoff.ms:long=500 remote.log.manager.task.retry.jitter:double=0.2
      remote.log.manager.thread.pool.size:int=2 remote.log.metadata.custom.metadata.max.bytes:int=128
      remote.log.metadata.manager.class.name:string=org.apache.kafka.server.log.remote.metadata.storage.TopicBasedRemoteLogMetadataManager
      remote.log.metadata.manager.class.path:string remote.log.metadata.manager.impl.prefix:string=rlmm.config.
      remote.log.reader.max.pending.tasks:int=100 remote.log.reader.threads:int=10
      remote.log.storage.manager.class.name:string remote.log.storage.manager.class.path:string
      remote.log.storage.manager.impl.prefix:string=rsm.config.`,
  },
  // Kafka's own controllers and ZooKeeper.
  {
    rows: `
      controller.performance.always.log.threshold.ms:long=2000 controller.performance.sample.period.ms:long=60000
      controller.quorum.append.linger.ms:int=25 controller.quorum.auto.join.enable:boolean=false
      controller.quorum.election.backoff.max.ms:int=1000 controller.quorum.election.timeout.ms:int=1000
      controller.quorum.fetch.max.bytes:int=1048576 controller.quorum.fetch.snapshot.max.bytes:int=1048576
      controller.quorum.fetch.timeout.ms:int=2000 controller.quorum.request.timeout.ms:int=2000
      controller.quorum.retry.backoff.ms:int=20 controller.quota.window.num:int=11
      controller.quota.window.size.seconds:int=1 controller.socket.timeout.ms:int=30000
      internal.metadata.delete.delay.millis:long=60000 internal.metadata.log.segment.bytes:int
      internal.metadata.max.batch.size.in.bytes:int=8388608
      metadata.log.max.record.bytes.between.snapshots:long=20971520 metadata.log.max.snapshot.interval.ms:long=3600000
      metadata.log.segment.bytes:int=1073741824 metadata.log.segment.min.bytes:int=8388608
      metadata.log.segment.ms:long=604800000 metadata.max.idle.interval.ms:int=500
      metadata.max.retention.bytes:long=104857600 metadata.max.retention.ms:long=604800000
      zookeeper.clientCnxnSocket:string zookeeper.connection.timeout.ms:int zookeeper.max.in.flight.requests:int=10
      zookeeper.metadata.migration.enable:boolean=false zookeeper.set.acl:boolean=false`,
  },
  // Threads, buffers, metrics and housekeeping.
  {
    rows: `
      alter.log.dirs.replication.quota.window.num:int=11 alter.log.dirs.replication.quota.window.size.seconds:int=1
      auto.include.jmx.reporter:boolean=true background.threads:int=10 broker.id.generation.enable:boolean=true
      connection.failed.authentication.delay.ms:int=100 connections.max.reauth.ms:long=0
      controlled.shutdown.retry.backoff.ms:long=5000
      delete.records.purgatory.purge.interval.requests:int=1 fetch.purgatory.purge.interval.requests:int=1000
      group.coordinator.append.linger.ms:int=-1 group.coordinator.background.threads:int=2
      group.coordinator.cached.buffer.max.bytes:int=1048588 group.coordinator.new.enable:boolean=false
      group.coordinator.threads:int=4 initial.broker.registration.timeout.ms:int=60000
      kafka.metrics.polling.interval.secs:int=10 kafka.metrics.reporters:list=
      leader.imbalance.per.broker.percentage:int=10 log.cleaner.io.buffer.load.factor:double=0.9
      log.cleaner.io.buffer.size:int=524288 log.cleaner.io.max.bytes.per.second:double=1.7976931348623157E308
      log.dir.failure.timeout.ms:long=30000 log.flush.offset.checkpoint.interval.ms:int=60000
      log.flush.start.offset.checkpoint.interval.ms:int=60000 log.initial.task.delay.ms:long=30000
      max.incremental.fetch.session.cache.slots:int=1000 max.request.partition.size.limit:int=2000
      metric.reporters:list=org.apache.kafka.common.metrics.JmxReporter metrics.num.samples:int=2
      metrics.recording.level:string=INFO metrics.sample.window.ms:long=30000 num.io.threads:int=8
      num.network.threads:int=3 num.recovery.threads.per.data.dir:int=2 num.replica.alter.log.dirs.threads:int
      num.replica.fetchers:int=1 offsets.load.buffer.size:int=5242880 offsets.topic.compression.codec:int=0
      producer.purgatory.purge.interval.requests:int=1000
      queued.max.requests:int=500 quota.window.num:int=11 quota.window.size.seconds:int=1
      replica.socket.receive.buffer.bytes:int=65536 replication.quota.window.num:int=11
      replication.quota.window.size.seconds:int=1 request.timeout.ms:int=30000 reserved.broker.max.id:int=1000
      server.max.startup.time.ms:long=MAX socket.connection.setup.timeout.max.ms:long=30000
      socket.connection.setup.timeout.ms:long=10000 socket.listen.backlog.size:int=50
      socket.receive.buffer.bytes:int=102400 socket.send.buffer.bytes:int=102400 telemetry.max.bytes:int=1048576
      unclean.leader.election.interval.ms:long=300000 unstable.api.versions.enable:boolean=false
      unstable.feature.versions.enable:boolean=false`,
  },
];

/** Kafka leaves the rest of these names open. They mostly hold logins, so they are dropped as sasl.jaas.config is. */
export const OPEN_PREFIXES = /^(listener\.name|config\.providers|rsm\.config|rlmm\.config)\../;

/** The names under which a broker gives a topic config its default. The first that is given wins. */
export const KAFKA_SYNONYMS: Readonly<Record<string, readonly string[]>> = {
  "cleanup.policy": ["log.cleanup.policy"],
  "delete.retention.ms": ["log.cleaner.delete.retention.ms"],
  "file.delete.delay.ms": ["log.segment.delete.delay.ms"],
  "flush.messages": ["log.flush.interval.messages"],
  "flush.ms": ["log.flush.interval.ms", "log.flush.scheduler.interval.ms"],
  "index.interval.bytes": ["log.index.interval.bytes"],
  "local.retention.bytes": ["log.local.retention.bytes"],
  "local.retention.ms": ["log.local.retention.ms"],
  "max.compaction.lag.ms": ["log.cleaner.max.compaction.lag.ms"],
  "max.message.bytes": ["message.max.bytes"],
  "message.downconversion.enable": ["log.message.downconversion.enable"],
  "message.format.version": ["log.message.format.version"],
  "message.timestamp.after.max.ms": ["log.message.timestamp.after.max.ms"],
  "message.timestamp.before.max.ms": ["log.message.timestamp.before.max.ms"],
  "message.timestamp.difference.max.ms": ["log.message.timestamp.difference.max.ms"],
  "message.timestamp.type": ["log.message.timestamp.type"],
  "min.cleanable.dirty.ratio": ["log.cleaner.min.cleanable.ratio"],
  "min.compaction.lag.ms": ["log.cleaner.min.compaction.lag.ms"],
  preallocate: ["log.preallocate"],
  "remote.copy.lag.bytes": ["log.remote.copy.lag.bytes"],
  "remote.copy.lag.ms": ["log.remote.copy.lag.ms"],
  "retention.bytes": ["log.retention.bytes"],
  "retention.ms": ["log.retention.ms", "log.retention.minutes", "log.retention.hours"],
  "segment.bytes": ["log.segment.bytes"],
  "segment.index.bytes": ["log.index.size.max.bytes"],
  "segment.jitter.ms": ["log.roll.jitter.ms", "log.roll.jitter.hours"],
  "segment.ms": ["log.roll.ms", "log.roll.hours"],
};
