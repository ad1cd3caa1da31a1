import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.*;
import java.lang.reflect.*;
import java.net.InetSocketAddress;
import java.util.*;
import kafka.server.KafkaConfig;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.Utils;

/**
 * Runs one unmodified Apache Kafka server, and lets the process that started it look inside: Kafka's protocol tells
 * neither a follower's high watermark nor what the controller knows while every broker is down.
 *
 * <p>Arguments: a properties file, then either "kraft" and the arguments of kafka-storage format, or "zookeeper" and,
 * on the node that hosts ZooKeeper, its folder and port. It prints "ready", then answers each line of standard input
 * with a line of JSON. One source file serves Kafka 3.5 and 4, hence the reflection.
 */
public class KafkaNode {
  static final ObjectMapper JSON = new ObjectMapper();
  static volatile Object server;
  static volatile Object znodes;

  public static void main(String[] args) throws Exception {
    PrintStream answers = System.out;
    System.setOut(System.err);
    new Thread(() -> answerQuestions(answers)).start();
    try {
      Properties properties = Utils.loadProps(args[0]);
      String[] rest = Arrays.copyOfRange(args, 2, args.length);
      server = args[1].equals("kraft") ? kraftServer(properties, rest) : zooKeeperServer(properties, rest);
      Runtime.getRuntime().addShutdownHook(new Thread(() -> get(server, "shutdown")));
      get(server, "startup");
      answers.println("ready");
    } catch (Throwable failure) {
      failure.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }

  static Object kraftServer(Properties properties, String[] formatArguments) throws Exception {
    if (!new File(properties.getProperty("log.dirs"), "meta.properties").exists()) {
      Class.forName("kafka.tools.StorageTool")
          .getMethod("execute", String[].class, PrintStream.class)
          .invoke(null, formatArguments, System.err);
    }
    return create("kafka.server.KafkaRaftServer", KafkaConfig.fromProps(properties, false), Time.SYSTEM);
  }

  static Object zooKeeperServer(Properties properties, String[] hosted) throws Exception {
    if (hosted.length > 0) {
      Object zooKeeper = Class.forName("org.apache.zookeeper.server.ZooKeeperServer")
          .getConstructor(File.class, File.class, int.class)
          .newInstance(new File(hosted[0]), new File(hosted[0]), 200);
      zooKeeper.getClass().getMethod("setMaxSessionTimeout", int.class).invoke(zooKeeper, 600_000);
      Class<?> factories = Class.forName("org.apache.zookeeper.server.ServerCnxnFactory");
      Object factory = factories.getMethod("createFactory", InetSocketAddress.class, int.class)
          .invoke(null, new InetSocketAddress("127.0.0.1", Integer.parseInt(hosted[1])), 100);
      factories.getMethod("startup", zooKeeper.getClass()).invoke(factory, zooKeeper);
      znodes = get(zooKeeper, "getZKDatabase.getDataTree.nodes");
      // A broker refuses to start while the session of its previous run lasts.
      String registration = "/brokers/ids/" + properties.getProperty("broker.id");
      while (znodes().containsKey(registration)) Thread.sleep(50);
    }
    KafkaConfig config = KafkaConfig.fromProps(properties, false);
    return create("kafka.server.KafkaServer", config, Time.SYSTEM, scala.Option.empty(), false);
  }

  /** A question is "znodes", or the path to a collection and then the paths to read from each of its members. */
  static void answerQuestions(PrintStream answers) {
    try (BufferedReader input = new BufferedReader(new InputStreamReader(System.in))) {
      for (String line; (line = input.readLine()) != null; ) {
        answers.println(JSON.writeValueAsString(line.equals("znodes") ? znodes() : table(line.split(" "))));
      }
    } catch (IOException | RuntimeException failure) {
      failure.printStackTrace();
    }
    // Standard input ends when the parent does, and no server may outlive it.
    Runtime.getRuntime().halt(1);
  }

  static Map<String, String> znodes() {
    Map<String, String> contents = new TreeMap<>();
    for (Object entry : members(get(znodes, "entrySet"))) {
      byte[] data = (byte[]) get(((Map.Entry<?, ?>) entry).getValue(), "data");
      if (data != null) contents.put((String) ((Map.Entry<?, ?>) entry).getKey(), new String(data));
    }
    return contents;
  }

  static List<List<Object>> table(String[] paths) {
    List<List<Object>> rows = new ArrayList<>();
    for (Object member : members(get(server, paths[0]))) {
      List<Object> row = new ArrayList<>();
      for (int column = 1; column < paths.length; column++) {
        Object value = get(member, paths[column]);
        row.add(value instanceof scala.collection.IterableOnce ? members(value) : value);
      }
      rows.add(row);
    }
    return rows;
  }

  static List<Object> members(Object collection) {
    List<Object> members = new ArrayList<>();
    if (collection instanceof Iterable<?> java) java.forEach(members::add);
    if (collection instanceof scala.collection.IterableOnce<?> scala) {
      for (var each = scala.iterator(); each.hasNext(); ) members.add(each.next());
    }
    return members;
  }

  /** Follows a path such as "log.highWatermark" through methods, fields and Scala's options. */
  static Object get(Object from, String path) {
    for (String name : path.split("\\.")) {
      if (from == null) return null;
      from = from instanceof Map.Entry<?, ?> entry ? (name.equals("key") ? entry.getKey() : entry.getValue()) : member(from, name);
      if (from instanceof scala.Option<?> option) from = option.isEmpty() ? null : option.get();
    }
    return from;
  }

  static Object member(Object of, String name) {
    if (of instanceof Map<?, ?> map) return name.equals("values") ? map.values() : map.entrySet();
    try {
      for (Class<?> type = of.getClass(); type != null; type = type.getSuperclass()) {
        for (Method method : type.getDeclaredMethods()) {
          if (method.getName().equals(name) && method.getParameterCount() == 0 && method.trySetAccessible()) {
            return method.invoke(of);
          }
        }
        for (Field field : type.getDeclaredFields()) {
          if (field.getName().equals(name) && field.trySetAccessible()) return field.get(of);
        }
      }
      throw new NoSuchMethodException(of.getClass().getName() + "." + name);
    } catch (ReflectiveOperationException failure) {
      throw new IllegalStateException(failure);
    }
  }

  static Object create(String className, Object... arguments) throws Exception {
    return Class.forName(className).getConstructors()[0].newInstance(arguments);
  }
}
