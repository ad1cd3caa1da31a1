import static java.util.stream.Collectors.toMap;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.InputStreamReader;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.MessageUtil;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.requests.ResponseHeader;

/**
 * Speaks to one broker through the classes that Kafka generates from its message definitions. Each line of input is
 * {"api", "version", "body"}, and each line of output is the response as JSON, or {"problem"}. The api "names" gives
 * the name of each API key, and the oldest and latest versions that Kafka serves.
 */
public class KafkaCodec {
  public static void main(String[] args) throws Exception {
    var json = new ObjectMapper();
    var input = new BufferedReader(new InputStreamReader(System.in));
    try (var socket = new Socket(args[0], Integer.parseInt(args[1]))) {
      socket.setTcpNoDelay(true);
      for (String line; (line = input.readLine()) != null; ) {
        try {
          System.out.println(exchange(socket, json.readTree(line)));
        } catch (Exception error) {
          var cause = error.getCause() == null ? error : error.getCause();
          System.out.println(json.writeValueAsString(Map.of("problem", cause.toString())));
        }
      }
    }
  }

  static Object exchange(Socket socket, JsonNode call) throws Exception {
    var name = call.get("api").asText();
    if (name.equals("names")) {
      return new ObjectMapper().valueToTree(Stream.of(ApiKeys.values())
          .filter(ApiKeys::hasValidVersion)
          .collect(toMap(key -> key.id, key -> Map.of(
              "name", key.name, "oldest", key.oldestVersion(), "latest", key.latestVersion(false)))));
    }
    var api = Stream.of(ApiKeys.values()).filter(key -> key.name.equals(name)).findAny().orElseThrow();
    var version = (short) call.get("version").asInt();
    var header = new RequestHeader(api, version, "kafka-codec", 7);
    var request = (ApiMessage) converter(api.messageType.newRequest())
        .getMethod("read", JsonNode.class, short.class)
        .invoke(null, call.get("body"), version);
    var out = new DataOutputStream(socket.getOutputStream());
    byte[] head = encode(header.data(), header.headerVersion()), body = encode(request, version);
    out.writeInt(head.length + body.length);
    out.write(head);
    out.write(body);

    var in = new DataInputStream(socket.getInputStream());
    var frame = ByteBuffer.wrap(in.readNBytes(in.readInt()));
    if (ResponseHeader.parse(frame, api.responseHeaderVersion(version)).correlationId() != header.correlationId()) {
      throw new IllegalStateException("wrong correlation id");
    }
    var received = frame.slice();
    var response = api.messageType.newResponse();
    response.read(new ByteBufferAccessor(frame), version);
    if (!received.equals(ByteBuffer.wrap(encode(response, version)))) {
      throw new IllegalStateException("Kafka would encode this response differently: " + response);
    }
    return converter(response)
        .getMethod("write", response.getClass(), short.class, boolean.class)
        .invoke(null, response, version, false);
  }

  static Class<?> converter(ApiMessage message) throws ClassNotFoundException {
    return Class.forName(message.getClass().getName() + "JsonConverter");
  }

  static byte[] encode(ApiMessage message, short version) {
    return MessageUtil.byteBufferToArray(MessageUtil.toByteBufferAccessor(message, version).buffer());
  }
}
