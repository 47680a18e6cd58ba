package io.lake.ingest.input;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import io.lake.ingest.value.Json;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.MalformedDataException;
import io.lake.table.spi.values.Values;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.DateTimeException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Base64;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** The records in messages, one in each. More may be offered after the last has been read. */
public final class MessageRecords extends MapRecords {
  private static final byte[] JSON_NULL = "null".getBytes(UTF_8);

  private record Message(Supplier<String> position, byte[] content) {}

  private final @Nullable SourceFormat format;
  private final MessageSchemas schemas;
  private final Deque<Message> waiting = new ArrayDeque<>();
  private Supplier<String> position = () -> "The messages";

  /**
   * @param format null for JSON
   * @param declared the schema of all messages, if they are known to have just one
   */
  public MessageRecords(
      @Nullable SourceFormat format, MessageSchemas schemas, @Nullable Schema declared) {
    super(declared);
    this.format = format;
    this.schemas = schemas;
  }

  /** These records, or the rows in them if they are change events. */
  public Records rows(InputSettings settings) {
    return format == SourceFormat.DEBEZIUM_JSON ? new DebeziumRecords(this, settings) : this;
  }

  /**
   * Adds a message after the others.
   *
   * @param content empty for a tombstone
   */
  public void offer(Supplier<String> place, byte[] content) {
    // Debezium follows each delete with a tombstone, for the sake of Kafka's compaction.
    if (format != SourceFormat.DEBEZIUM_JSON
        || (content.length > 0 && !Arrays.equals(content, JSON_NULL))) {
      waiting.add(new Message(place, content));
    }
  }

  @Override
  protected @Nullable Map<String, @Nullable Object> read() throws IOException {
    Message message = waiting.poll();
    if (message == null) {
      return null;
    }
    position = message.position();
    byte[] content = message.content();
    if (content.length == 0) {
      throw refuse(
          "the message has no value. Send a delete as a record, and name its mark with --delete-field.",
          "");
    }
    if (content.length > TextInput.MAX_RECORD) {
      throw refuse("the message is longer than the limit of 16,777,216 bytes.", "");
    }
    return format == SourceFormat.AVRO ? avro(content) : json(content);
  }

  private Map<String, @Nullable Object> json(byte[] content) {
    Object value;
    try {
      String text = UTF_8.newDecoder().decode(ByteBuffer.wrap(content)).toString();
      value = Json.parse(text.startsWith("\uFEFF") ? text.substring(1) : text);
    } catch (JsonProcessingException e) {
      throw refuse(
          "the JSON cannot be read: " + JsonRecords.problemOf(e) + ".", new String(content, UTF_8));
    } catch (IOException e) {
      throw refuse(
          "the message is not UTF-8. If it is Avro, give --source-format avro.", base64(content));
    }
    if (!(value instanceof Map<?, ?> members)) {
      throw refuse("a record must be an object, such as {\"id\": 1}.", new String(content, UTF_8));
    }
    Map<String, @Nullable Object> record = new LinkedHashMap<>();
    members.forEach((name, member) -> record.put(name.toString(), member));
    return record;
  }

  private Map<String, @Nullable Object> avro(byte[] content) throws IOException {
    Schema schema =
        schemas
            .of(content)
            .orElseThrow(
                () ->
                    refuse(
                        "the message does not start with a schema's id. If it is plain Avro, give --avro-schema in place of --schema-registry.",
                        base64(content)));
    int header = schemas.headerLength();
    DatumInput datum = new DatumInput().reset(content, header, content.length - header);
    String problem = "bytes are left over";
    try {
      Map<String, @Nullable Object> record = Values.readRecord(schema, datum);
      if (datum.remaining() == 0) {
        return record;
      }
    } catch (MalformedDataException | DateTimeException e) {
      problem = e.getMessage();
    }
    throw refuse(
        "the message does not fit its Avro schema: "
            + problem
            + ". If a registry's serializer wrote it, give --schema-registry.",
        base64(content));
  }

  private static String base64(byte[] content) {
    return Base64.getEncoder().encodeToString(content);
  }

  private BadRecordException refuse(String problem, String text) {
    return new BadRecordException(position() + ": " + problem, text);
  }

  @Override
  public boolean isWhole() {
    return false;
  }

  @Override
  public String position() {
    return position.get();
  }
}
