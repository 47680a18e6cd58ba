package io.lake.table.internal.write;

import static java.util.Objects.requireNonNullElseGet;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.lake.LakeException;
import io.lake.table.internal.datum.ScalarValues;
import io.lake.table.internal.key.ColumnValues;
import io.lake.table.internal.key.OrderingCodec;
import io.lake.table.internal.key.RecordKeys;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.write.ChangeEncoder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** A row that was set aside, with those of its simple values that fit the table's columns. */
public final class BadRowLine {
  private static final ObjectMapper JSON =
      new ObjectMapper().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);
  private static final String REASON = "_lake_reason";
  private static final String TEXT = "_lake_text";

  static {
    JSON.getFactory()
        .setStreamReadConstraints(
            StreamReadConstraints.builder().maxStringLength(Integer.MAX_VALUE).build());
  }

  private final TableDefinition table;
  private final ObjectNode members;
  private final Map<String, JsonNode> byEssence = new HashMap<>();
  private final DatumOutput row = new DatumOutput();
  private final int[] offsets;

  public BadRowLine(TableDefinition table, String line) {
    this.table = table;
    members = parse(line);
    // It names the input's file and line, which differ in a replay.
    members.remove(REASON);
    members
        .properties()
        .forEach(member -> byEssence.put(Schemas.essenceOf(member.getKey()), member.getValue()));
    List<Schema.Field> columns = Schemas.allNullable(table.schema()).getFields();
    offsets = new int[columns.size()];
    for (Schema.Field column : columns) {
      byte[] value = encode(column, memberFor(Schemas.nameOf(column)));
      int branch = Schemas.valueBranch(column.schema());
      row.writeLong(value == null ? 1 - branch : branch);
      offsets[column.pos()] = value == null ? -1 : row.size();
      if (value != null) {
        row.writeRaw(value);
      }
    }
  }

  /** The same for the same input, wherever it is read from. */
  public KeyHash fingerprint() {
    return KeyHash.of(Bytes.utf8("\0" + members));
  }

  /** A datum of {@link Schemas#allNullable}. */
  public Bytes row() {
    return row.view(new Bytes());
  }

  /** Null if the table has no key, or the row no valid one. */
  public @Nullable Bytes recordKey() {
    try {
      return table.isAppendOnly() ? null : new RecordKeys(table).keyOf(row(), offsets);
    } catch (LakeException noKey) {
      return null;
    }
  }

  /** The hash by which the index would know the row; null if it has none. */
  public @Nullable KeyHash identity() {
    try {
      return table.isAppendOnly() ? null : new ChangeEncoder(table).identity(row(), offsets);
    } catch (LakeException noKey) {
      return null;
    }
  }

  /** Encoded as in a {@link Change}; null if there is none. */
  public @Nullable Bytes ordering() {
    Schema.Field column =
        table.orderingField() == null ? null : Schemas.find(table.schema(), table.orderingField());
    if (column == null || offsets[column.pos()] < 0) {
      return null;
    }
    int offset = offsets[column.pos()];
    DatumOutput value = new DatumOutput();
    new OrderingCodec(column)
        .encode(new DatumInput().reset(row.array(), offset, row.size() - offset), value);
    return value.view(new Bytes());
  }

  /**
   * Whether the place where the key should be has each of these values, with no letter or digit
   * next to it.
   */
  public boolean mentionsKey(List<String> values) {
    for (int i = 0; i < values.size(); i++) {
      String column = table.keyFields().get(i);
      JsonNode member = memberFor(column);
      String text =
          member != null ? member.toString() : members.path(TEXT).asText(members.toString());
      // In broken JSON, the column's name may still show where its value is.
      Matcher labelled =
          Pattern.compile("\"" + Pattern.quote(column) + "\"\\s*:\\s*(\"[^\"]*|[^,}]*)")
              .matcher(text);
      String place = member == null && labelled.find() ? labelled.group(1) : text;
      if (!place.contains(values.get(i))
          || !Pattern.compile(
                  "(?<![\\p{L}\\p{N}])" + Pattern.quote(values.get(i)) + "(?![\\p{L}\\p{N}])")
              .matcher(place)
              .find()) {
        return false;
      }
    }
    return true;
  }

  private @Nullable JsonNode memberFor(String column) {
    return members.has(column) ? members.get(column) : byEssence.get(Schemas.essenceOf(column));
  }

  private static ObjectNode parse(String line) {
    try {
      return requireNonNullElseGet(JSON.readValue(line, ObjectNode.class), JSON::createObjectNode);
    } catch (JsonProcessingException edited) {
      return JSON.createObjectNode().put(TEXT, line);
    }
  }

  private static byte @Nullable [] encode(Schema.Field column, @Nullable JsonNode value) {
    try {
      return value == null || value.isNull() || value.isContainerNode()
          ? null
          : ScalarValues.encode(column, ColumnValues.coerce(column, value.asText()));
    } catch (LakeException doesNotFit) {
      return null;
    }
  }
}
