// A service that writes an invoice for each order. It is at-least-once, and with --bug at-most-once.
// With kafka-clients and slf4j-api on the CLASSPATH:
//   tidemark grade --exec "java examples/java/Billing.java" --reads orders --writes invoices --value '{"order":"{id}"}'
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

public class Billing {
  private static volatile boolean running = true;

  public static void main(String[] args) throws Exception {
    boolean hasBug = List.of(args).contains("--bug");
    String servers = System.getenv("KAFKA_BOOTSTRAP_SERVERS");
    Map<String, Object> reading = Map.of(
        "bootstrap.servers", servers,
        "group.id", "billing",
        "auto.offset.reset", "earliest",
        // Every 5 s, poll() commits the orders that the previous poll() returned. Their invoices are stored by then.
        "enable.auto.commit", !hasBug);

    var closed = new CountDownLatch(1);
    Runtime.getRuntime().addShutdownHook(new Thread(() -> {
      running = false;
      try {
        closed.await();
      } catch (InterruptedException interrupted) {
        Thread.currentThread().interrupt();
      }
    }));

    var consumer = new KafkaConsumer<>(reading, new StringDeserializer(), new StringDeserializer());
    try (var producer = new KafkaProducer<>(
        Map.<String, Object>of("bootstrap.servers", servers), new StringSerializer(), new StringSerializer())) {
      consumer.subscribe(List.of("orders"));
      while (running) {
        var orders = consumer.poll(Duration.ofMillis(200));
        // The bug: the orders are committed before their invoices are written.
        if (hasBug && !orders.isEmpty()) consumer.commitSync();
        for (var order : orders) {
          producer.send(new ProducerRecord<>("invoices", "{\"invoiceFor\":" + order.value() + "}")).get();
        }
      }
      // An exception skips this line on purpose: close() commits all that poll() has returned.
      consumer.close();
    } finally {
      closed.countDown();
    }
  }
}
