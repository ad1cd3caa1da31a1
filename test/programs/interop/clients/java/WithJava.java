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
  public static void main(String[] args) throws Exception {
    var config = new HashMap<String, Object>(Map.of("bootstrap.servers", args[1]));
    if (args[0].equals("consume")) {
      config.putAll(Map.of("group.id", args[3], "auto.offset.reset", "earliest"));
      if (args.length > 4) config.put("group.protocol", args[4]);
      consume(config, args[2]);
    } else if (args[0].equals("transact")) {
      config.put("transactional.id", args[2]);
      transact(config, args[2]);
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

  static void transact(Map<String, Object> config, String topic) throws Exception {
    var input = new BufferedReader(new InputStreamReader(System.in));
    try (var producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer())) {
      producer.initTransactions();
      var isOpen = false;
      for (String line; (line = input.readLine()) != null; ) {
        try {
          if (!isOpen) producer.beginTransaction();
          isOpen = line.startsWith("send ");
          if (isOpen) producer.send(new ProducerRecord<>(topic, line.substring(5))).get();
          else if (line.equals("commit")) producer.commitTransaction();
          else producer.abortTransaction();
          System.out.println("done");
        } catch (Exception error) {
          System.out.println("error " + error);
        }
      }
    }
  }

  static void consume(Map<String, Object> config, String topic) {
    try (var consumer = new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer())) {
      consumer.subscribe(List.of(topic));
      while (true) consumer.poll(Duration.ofSeconds(1)).forEach(record -> System.out.println("read " + record.value()));
    }
  }
}
