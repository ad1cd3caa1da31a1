// When a batch listener names the record that failed, Spring's error handler commits the records before it and seeks
// back to the rest. If that commit fails too, spring-kafka 3.1.2 never seeks, and the next commit passes the rest of
// the batch. 3.1.3 seeks whether or not the commit succeeds.
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.BatchListenerFailedException;
import org.springframework.kafka.listener.BatchMessageListener;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;
import org.springframework.util.backoff.FixedBackOff;

public class SpringSkippedSeek {
  public static void main(String[] args) {
    System.setProperty("org.slf4j.simpleLogger.defaultLogLevel", "warn");
    String servers = System.getenv("KAFKA_BOOTSTRAP_SERVERS");
    Map<String, Object> writing = Map.of(
        "bootstrap.servers", servers,
        "acks", "all",
        "request.timeout.ms", 3000,
        "delivery.timeout.ms", 5000);
    Map<String, Object> reading = Map.of(
        "bootstrap.servers", servers,
        "group.id", "billing",
        "auto.offset.reset", "earliest",
        "enable.auto.commit", false,
        "partition.assignment.strategy", CooperativeStickyAssignor.class.getName());
    var template =
        new KafkaTemplate<>(new DefaultKafkaProducerFactory<>(writing, new StringSerializer(), new StringSerializer()));

    BatchMessageListener<String, String> bill = orders -> {
      for (ConsumerRecord<String, String> order : orders) {
        try {
          template.send("invoices", order.value().replace("\"order\"", "\"invoice\"")).join();
        } catch (RuntimeException error) {
          throw new BatchListenerFailedException("The invoice was not written", error, order);
        }
      }
    };
    var properties = new ContainerProperties("orders");
    properties.setMessageListener(bill);
    var container = new KafkaMessageListenerContainer<>(
        new DefaultKafkaConsumerFactory<>(reading, new StringDeserializer(), new StringDeserializer()), properties);
    // By default the handler would skip a record after ten attempts.
    container.setCommonErrorHandler(new DefaultErrorHandler(new FixedBackOff(500, FixedBackOff.UNLIMITED_ATTEMPTS)));
    Runtime.getRuntime().addShutdownHook(new Thread(container::stop));
    container.start();
  }
}
