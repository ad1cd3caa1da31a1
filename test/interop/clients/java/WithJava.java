import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

public class WithJava {
  public static void main(String[] args) {
    var config = new HashMap<String, Object>(Map.of("bootstrap.servers", args[1]));
    if (args[0].equals("consume")) {
      config.putAll(Map.of("group.id", args[3], "auto.offset.reset", "earliest"));
      consume(config, args[2]);
    } else if (args[0].equals("transact")) {
      config.put("transactional.id", "t");
      try (var producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer())) {
        producer.initTransactions();
      }
    } else {
      if (args.length > 3) config.put("compression.type", args[3]);
      produce(config, args[2]);
    }
  }

  static void produce(Map<String, Object> config, String topic) {
    try (var producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer())) {
      new BufferedReader(new InputStreamReader(System.in)).lines().forEach(line -> {
        for (var value : line.split(" ")) {
          producer.send(
              new ProducerRecord<>(topic, value),
              (metadata, error) -> System.out.println((error == null ? "acked " : "failed ") + value));
        }
      });
    }
  }

  static void consume(Map<String, Object> config, String topic) {
    try (var consumer = new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer())) {
      consumer.subscribe(List.of(topic));
      while (true) consumer.poll(Duration.ofSeconds(1)).forEach(record -> System.out.println("read " + record.value()));
    }
  }
}
