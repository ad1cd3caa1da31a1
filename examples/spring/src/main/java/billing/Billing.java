// A service that writes an invoice for each order. It is at-least-once, and with --bug, which leaves it with Spring's
// defaults, it has no guarantee.
//   mvn -q -f examples/spring package
//   tidemark grade --exec "java -XX:TieredStopAtLevel=1 -jar examples/spring/target/billing.jar" \
//     --reads orders --writes invoices --value '{"order":"{id}"}'
package billing;

import java.util.Map;
import org.springframework.boot.ApplicationArguments;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.util.backoff.FixedBackOff;

@SpringBootApplication
public class Billing {
  private final KafkaTemplate<String, String> kafkaTemplate;
  private final boolean hasBug;

  Billing(KafkaTemplate<String, String> kafkaTemplate, ApplicationArguments arguments) {
    this.kafkaTemplate = kafkaTemplate;
    this.hasBug = arguments.containsOption("bug");
  }

  public static void main(String[] args) {
    SpringApplication.run(Billing.class, args);
  }

  @KafkaListener(topics = "orders")
  void bill(String order) {
    var sent = kafkaTemplate.send("invoices", "{\"invoiceFor\":" + order + "}");
    // The offset is committed once this method has returned. The bug lets it return before the invoice is stored.
    if (!hasBug) sent.join();
  }

  @Bean
  static DefaultErrorHandler errorHandler(ApplicationArguments arguments) {
    // The bug's other half: the default handler tries an order ten times without a pause, and then skips it.
    if (arguments.containsOption("bug")) return new DefaultErrorHandler();
    var handler = new DefaultErrorHandler(new FixedBackOff(500, FixedBackOff.UNLIMITED_ATTEMPTS));
    // Whatever the back-off, the handler would still skip an order at once for the exceptions that it takes as fatal.
    handler.setClassifications(Map.of(), true);
    return handler;
  }
}
