import java.io.*;
import java.util.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.tools.*;

/**
 * Runs Kafka's own perf tests, one for each line of standard input, and prints "done" after each. They share one JVM
 * so that the generator is warm: a cold one spends the first seconds of every run compiling itself.
 */
public class LoadGenerator {
  public static void main(String[] args) throws Exception {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; System.out.println("done")) {
      String[] words = line.split("\t");
      String[] rest = Arrays.copyOfRange(words, 1, words.length);
      switch (words[0]) {
        case "produce" -> ProducerPerformance.main(rest);
        case "consume" -> ConsumerPerformance.main(rest);
        default -> latency(rest[0], rest[1], Integer.parseInt(rest[2]));
      }
    }
  }

  /** Prints the nanoseconds that each write took. The perf test cannot hold itself to one record in flight. */
  static void latency(String bootstrapServers, String topic, int count) throws Exception {
    Map<String, Object> config = Map.of("bootstrap.servers", bootstrapServers, "acks", "all", "linger.ms", 0);
    long[] nanoseconds = new long[count];
    try (var producer = new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer())) {
      int partitions = producer.partitionsFor(topic).size();
      for (int index = 0; index < count; index++) {
        long start = System.nanoTime();
        producer.send(new ProducerRecord<byte[], byte[]>(topic, index % partitions, null, new byte[100])).get();
        nanoseconds[index] = System.nanoTime() - start;
      }
    }
    System.out.println(Arrays.toString(nanoseconds));
  }
}
