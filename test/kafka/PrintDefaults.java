import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.*;
import kafka.server.KafkaConfig;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.storage.internals.log.LogConfig;

/** Prints the default of each of Kafka's configs, as JSON. */
public class PrintDefaults {
  public static void main(String[] args) throws Exception {
    System.out.println(new ObjectMapper().writeValueAsString(Map.of(
        "server", defaults(KafkaConfig.configDef().configKeys()),
        "topic", defaults(LogConfig.configKeys()),
        "producer", defaults(ProducerConfig.configDef().configKeys()),
        "consumer", defaults(ConsumerConfig.configDef().configKeys()))));
  }

  static Map<String, String> defaults(Map<String, ConfigDef.ConfigKey> keys) {
    Map<String, String> defaults = new TreeMap<>();
    keys.forEach((name, key) -> {
      if (key.hasDefault()) defaults.put(name, Objects.toString(ConfigDef.convertToString(key.defaultValue, key.type), ""));
    });
    return defaults;
  }
}
