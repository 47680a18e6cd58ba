package io.lake.ingest.input;

import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import java.io.IOException;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Finds the Avro schema of a message: the one given, or the one whose id the message starts with.
 */
public final class MessageSchemas implements Serializable {
  private static final long serialVersionUID = 1L;

  /** Confluent's framing: a zero, and the schema's id. */
  private static final int HEADER = 1 + Integer.BYTES;

  private final @Nullable String given;
  private final @Nullable SchemaRegistry registry;
  private final HashMap<Integer, Schema> known = new HashMap<>();

  /**
   * @param given a schema's JSON, for when there is no registry
   * @param registry a URL, which may hold a user and a password
   */
  public MessageSchemas(@Nullable String given, @Nullable String registry) {
    this.given = given;
    this.registry = registry == null ? null : new SchemaRegistry(registry);
  }

  public boolean isEmpty() {
    return given == null && registry == null;
  }

  int headerLength() {
    return registry == null ? 0 : HEADER;
  }

  /** Empty if the message should name its schema and does not. */
  public Optional<Schema> of(byte[] message) throws IOException {
    if (registry != null && (message.length < HEADER || message[0] != 0)) {
      return Optional.empty();
    }
    int id = registry == null ? 0 : ByteBuffer.wrap(message).getInt(1);
    Schema schema = known.get(id);
    if (schema == null) {
      schema =
          registry == null
              ? parse(List.of(requireNonNull(given)), "--avro-schema")
              : parse(registry.schemasFor(id), "The registry's schema " + id);
      known.put(id, schema);
    }
    return Optional.of(schema);
  }

  /** The last of these schemas, which may use the types of those before it. */
  private static Schema parse(List<String> schemas, String origin) {
    Schema schema;
    try {
      Schema.Parser parser = new Schema.Parser();
      schemas.subList(0, schemas.size() - 1).forEach(parser::parse);
      schema = parser.parse(schemas.get(schemas.size() - 1));
    } catch (AvroRuntimeException e) {
      throw new LakeException(origin + " is not an Avro schema: " + e.getMessage(), e);
    }
    if (schema.getType() != Schema.Type.RECORD) {
      throw new LakeException(origin + " is not that of a record, and so has no columns.");
    }
    return schema;
  }
}
