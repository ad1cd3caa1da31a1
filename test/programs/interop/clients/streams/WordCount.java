import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Produced;

/** WordCount SERVERS STATE_DIR GUARANTEE: counts the words of topic "lines" into topic "counts", until its input ends. */
public class WordCount {
  public static void main(String[] args) throws Exception {
    var config = new Properties();
    config.putAll(Map.of(
        "bootstrap.servers", args[0],
        "state.dir", args[1],
        "application.id", "words",
        "replication.factor", 3,
        "commit.interval.ms", 100,
        "default.key.serde", Serdes.StringSerde.class,
        "default.value.serde", Serdes.StringSerde.class,
        // The next run need not wait long for this one's session to end.
        "session.timeout.ms", 6000,
        // The changelog is compacted within the test.
        "topic.segment.ms", 1,
        "topic.min.cleanable.dirty.ratio", 0));
    config.put("processing.guarantee", args[2]);

    var builder = new StreamsBuilder();
    var counts = builder.<String, String>stream("lines")
        .flatMapValues(line -> List.of(line.split(" ")))
        .groupBy((key, word) -> word)
        .count()
        .toStream()
        .mapValues(count -> count.toString());
    counts.to("counts", Produced.with(Serdes.String(), Serdes.String()));
    // With -DhangAt=WORD it stops for good between sending that word's count and committing it.
    counts.foreach((word, count) -> {
      while (word.equals(System.getProperty("hangAt"))) LockSupport.park();
    });

    try (var streams = new KafkaStreams(builder.build(), config)) {
      streams.start();
      System.in.readAllBytes();
    }
  }
}
