package io.lake.replicate.model;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import java.util.Map;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple3;

/**
 * What the source tells a table's task. Each has a {@link RowBatch}, which only {@link Rows} fills.
 */
@JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME)
@JsonSubTypes({
  @JsonSubTypes.Type(Message.Rows.class),
  @JsonSubTypes.Type(Message.Replace.class),
  @JsonSubTypes.Type(Message.Alter.class),
  @JsonSubTypes.Type(Message.Pause.class)
})
public sealed interface Message {
  /** A message as it crosses the network: the table's path, the message as JSON, and the batch. */
  TypeInformation<Tuple3<String, String, byte[]>> ENVELOPE =
      Types.TUPLE(Types.STRING, Types.STRING, Types.PRIMITIVE_ARRAY(Types.BYTE));

  /**
   * Changes, or rows of a copy.
   *
   * @param after the position that the table must be at
   * @param through the position that they take it to; {@link #UNSETTLED} in mid-transaction or
   *     mid-copy
   * @param time that of the last transaction, in epoch milliseconds
   */
  record Rows(long after, long through, long time) implements Message {
    public static final long UNSETTLED = -1;
  }

  /**
   * The rows that follow, up to the next position, take the place of all stored ones.
   *
   * @param mayRecreate whether a replica that cannot take the shape makes way for a new one
   * @param wholeRows whether they are a copy, and not what follows a truncation
   */
  record Replace(
      String generation,
      Shape shape,
      Map<String, String> renames,
      boolean mayRecreate,
      boolean wholeRows)
      implements Message {}

  /** The rows that follow have another shape. */
  record Alter(Shape shape, ShapeChange change) implements Message {}

  /** No more changes follow for now. */
  record Pause(Standing.State state, String reason) implements Message {}
}
