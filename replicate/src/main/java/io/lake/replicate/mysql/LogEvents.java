package io.lake.replicate.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.shyiko.mysql.binlog.event.EventData;
import com.github.shyiko.mysql.binlog.event.EventType;
import com.github.shyiko.mysql.binlog.event.TableMapEventData;
import com.github.shyiko.mysql.binlog.event.deserialization.ColumnType;
import com.github.shyiko.mysql.binlog.event.deserialization.DeleteRowsEventDataDeserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.EventDataDeserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.EventDeserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.EventHeaderV4Deserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.FormatDescriptionEventDataDeserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.NullEventDataDeserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.QueryEventDataDeserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.RotateEventDataDeserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.TableMapEventDataDeserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.UpdateRowsEventDataDeserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.WriteRowsEventDataDeserializer;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.Serializable;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;

/** Sets up the library's reading of events. */
final class LogEvents {
  private LogEvents() {}

  /** Reads events, with text as bytes and with {@link LoggedTimes}. */
  static EventDeserializer deserializer() {
    Map<Long, TableMapEventData> tables = new HashMap<>();
    EventDeserializer events =
        new EventDeserializer(
            new EventHeaderV4Deserializer(),
            new NullEventDataDeserializer(),
            new IdentityHashMap<>(),
            tables);
    events.setEventDataDeserializer(
        EventType.FORMAT_DESCRIPTION, new FormatDescriptionEventDataDeserializer());
    events.setEventDataDeserializer(EventType.ROTATE, new RotateEventDataDeserializer());
    events.setEventDataDeserializer(EventType.QUERY, inUtf8(new QueryEventDataDeserializer()));
    events.setEventDataDeserializer(
        EventType.TABLE_MAP, inUtf8(new TableMapEventDataDeserializer()));
    events.setEventDataDeserializer(
        EventType.EXT_WRITE_ROWS,
        new WriteRowsEventDataDeserializer(tables) {
          @Override
          protected Serializable deserializeCell(
              ColumnType type, int meta, int length, ByteArrayInputStream in) throws IOException {
            String time = LoggedTimes.read(type, meta, in);
            return time != null ? time : super.deserializeCell(type, meta, length, in);
          }
        }.setMayContainExtraInformation(true));
    events.setEventDataDeserializer(
        EventType.EXT_UPDATE_ROWS,
        new UpdateRowsEventDataDeserializer(tables) {
          @Override
          protected Serializable deserializeCell(
              ColumnType type, int meta, int length, ByteArrayInputStream in) throws IOException {
            String time = LoggedTimes.read(type, meta, in);
            return time != null ? time : super.deserializeCell(type, meta, length, in);
          }
        }.setMayContainExtraInformation(true));
    events.setEventDataDeserializer(
        EventType.EXT_DELETE_ROWS,
        new DeleteRowsEventDataDeserializer(tables) {
          @Override
          protected Serializable deserializeCell(
              ColumnType type, int meta, int length, ByteArrayInputStream in) throws IOException {
            String time = LoggedTimes.read(type, meta, in);
            return time != null ? time : super.deserializeCell(type, meta, length, in);
          }
        }.setMayContainExtraInformation(true));
    events.setCompatibilityMode(EventDeserializer.CompatibilityMode.CHAR_AND_BINARY_AS_BYTE_ARRAY);
    return events;
  }

  /** The library would read names in the JVM's default character set. */
  private static <T extends EventData> EventDataDeserializer<T> inUtf8(
      EventDataDeserializer<T> reader) {
    return event ->
        reader.deserialize(
            new ByteArrayInputStream(event.read(event.available())) {
              @Override
              public String readString(int length) throws IOException {
                return new String(read(length), UTF_8);
              }

              @Override
              public String readZeroTerminatedString() throws IOException {
                ByteArrayOutputStream text = new ByteArrayOutputStream();
                for (int next = read(); next != 0; next = read()) {
                  text.write(next);
                }
                return text.toString(UTF_8);
              }
            });
  }
}
