import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.*;
import kafka.server.KafkaConfig;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.server.config.ServerTopicConfigSynonyms;
import org.apache.kafka.storage.internals.log.LogConfig;

/** Prints the type and the default of each of Kafka's configs, and the topic configs' synonyms, as JSON. */
public class PrintDefaults {
  public static void main(String[] args) throws Exception {
    Map<String, List<String>> synonyms = new TreeMap<>();
    ServerTopicConfigSynonyms.ALL_TOPIC_CONFIG_SYNONYMS.forEach(
        (name, list) -> synonyms.put(name, list.stream().map(synonym -> synonym.name()).toList()));
    System.out.println(new ObjectMapper().writeValueAsString(Map.of(
        "server", describe(KafkaConfig.configDef().configKeys()),
        "topic", describe(LogConfig.configKeys()),
        "producer", describe(ProducerConfig.configDef().configKeys()),
        "consumer", describe(ConsumerConfig.configDef().configKeys()),
        "synonyms", synonyms)));
  }

  static Map<String, List<String>> describe(Map<String, ConfigDef.ConfigKey> keys) {
    Map<String, List<String>> configs = new TreeMap<>();
    keys.forEach((name, key) -> configs.put(name, Arrays.asList(
        key.type.name().toLowerCase(), key.hasDefault() ? ConfigDef.convertToString(key.defaultValue, key.type) : null)));
    return configs;
  }
}
