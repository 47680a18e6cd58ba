package io.lake.flink.internal.types;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import io.lake.LakeException;
import io.lake.table.spi.write.Change;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Base64;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarBinaryType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/**
 * Spells a bad row as a line of JSON that {@code lake ingest} reads: its columns, then the members
 * named here.
 *
 * <p>A step before the sink that cannot even make a row hands the line on in a <em>carrier</em>: a
 * row with four more columns. The first has the line, and is null in a good row.
 */
public final class BadRows {
  public static final String REASON = "_lake_reason";
  public static final String DELETE = "_lake_delete";

  /** Is true for a row that was to leave the columns that it lacks as they are. */
  public static final String PARTIAL = "_lake_partial";

  /** The same for an update that lacks TOAST values, which so needs a stored row. */
  public static final String UNSENT = "_lake_unsent";

  /** Has a change event's encoded position in its database's log, in base64. */
  public static final String POSITION = "_lake_position";

  /** Is true for a row that was to take back its values. */
  public static final String RETRACTION = "_lake_retraction";

  /** Stands in for the columns of a record that cannot be taken apart. */
  public static final String TEXT = "_lake_text";

  /** How many more columns a carrier has. */
  public static final int CARRIED = 4;

  /** Among those, the one for a row that is bad only if it would replace a stored one. */
  public static final int REFUSAL = 1;

  /** Among those, the one for a change event's encoded position in its database's log. */
  public static final int LOG_POSITION = 2;

  /**
   * Among those, the one for what a partial row omits: a {@link Change.Part}, and a bit for each
   * column.
   */
  private static final int OMISSIONS = 3;

  // No table has a column of this name.
  private static final String CARRIER = "lake bad row";
  private static final JsonFactory JSON = new JsonFactory();
  private static final JsonValueWriter VALUES =
      new JsonValueWriter(Object::toString, value -> false);

  private BadRows() {}

  public static RowType carrierOf(RowType type) {
    List<RowType.RowField> fields = new ArrayList<>(Columns.allNullable(type).getFields());
    for (String name :
        List.of(CARRIER, CARRIER + " if stored", "lake log position", "lake omissions")) {
      fields.add(new RowType.RowField(name, new VarBinaryType(VarBinaryType.MAX_LENGTH)));
    }
    return new RowType(false, fields);
  }

  public static boolean isCarrier(RowType type) {
    return type.getFieldNames().contains(CARRIER);
  }

  /** A carrier of a good row. */
  public static RowData carry(GenericRowData row) {
    GenericRowData carrier = new GenericRowData(row.getRowKind(), row.getArity() + CARRIED);
    for (int i = 0; i < row.getArity(); i++) {
      carrier.setField(i, row.getField(i));
    }
    return carrier;
  }

  /** A carrier of a bad row's line. */
  public static GenericRowData carry(RowType type, byte[] line) {
    GenericRowData carrier = new GenericRowData(type.getFieldCount() + CARRIED);
    carrier.setField(type.getFieldCount(), line);
    return carrier;
  }

  /**
   * Makes a good row's carrier bad if its key is stored.
   *
   * @param refusal the row's line if bad rows are set aside, and else the error's message
   */
  public static void doubt(GenericRowData carrier, byte[] refusal) {
    carrier.setField(carrier.getArity() - CARRIED + REFUSAL, refusal);
  }

  /** What a partial row leaves out, by position, and what it does to the rest. */
  public record Omissions(Change.Part part, BitSet columns) {}

  /** Makes a good row's carrier that of a partial row. */
  public static void omit(GenericRowData carrier, Omissions omissions) {
    byte[] bits = omissions.columns().toByteArray();
    carrier.setField(
        carrier.getArity() - CARRIED + OMISSIONS,
        ByteBuffer.allocate(1 + bits.length)
            .put((byte) omissions.part().ordinal())
            .put(bits)
            .array());
  }

  /** Null if the carrier's row is whole. */
  public static @Nullable Omissions omissionsOf(RowData carrier) {
    int at = carrier.getArity() - CARRIED + OMISSIONS;
    if (carrier.isNullAt(at)) {
      return null;
    }
    ByteBuffer encoded = ByteBuffer.wrap(carrier.getBinary(at));
    return new Omissions(Change.Part.values()[encoded.get()], BitSet.valueOf(encoded));
  }

  /**
   * The line of JSON that stands for a row which is set aside.
   *
   * @param omissions null unless the row is partial
   */
  public static byte[] line(
      RowData row,
      RowType type,
      boolean delete,
      @Nullable Omissions omissions,
      LakeException reason) {
    Map<String, @Nullable Object> values;
    try {
      values = fields(row, type);
    } catch (ClassCastException | IndexOutOfBoundsException notOfItsType) {
      return line(Map.of(TEXT, row.toString()), delete, reason);
    }
    if (omissions == null) {
      return line(values, delete, reason);
    }
    omissions.columns().stream().mapToObj(type.getFieldNames()::get).forEach(values::remove);
    values.put(markOf(omissions.part()), true);
    return line(values, false, reason);
  }

  /** For the values of a change that could not be merged with the stored row. */
  public static byte[] lineOfPart(
      Map<String, @Nullable Object> values, Change change, LakeException reason) {
    Map<String, @Nullable Object> all = new LinkedHashMap<>(values);
    all.put(markOf(requireNonNullElse(change.part(), Change.Part.SETS)), true);
    return positioned(line(all, false, reason), change.logPosition().copy());
  }

  /** A line with its event's log position too, unless that is empty. */
  public static byte[] positioned(byte[] line, byte[] position) {
    if (position.length == 0) {
      return line;
    }
    byte[] member =
        ",\"%s\":\"%s\"}"
            .formatted(POSITION, Base64.getEncoder().encodeToString(position))
            .getBytes(UTF_8);
    return ByteBuffer.allocate(line.length - 1 + member.length)
        .put(line, 0, line.length - 1)
        .put(member)
        .array();
  }

  private static String markOf(Change.Part part) {
    return switch (part) {
      case SETS -> PARTIAL;
      case UPDATES -> UNSENT;
      case RETRACTS -> RETRACTION;
    };
  }

  /** For a {@link Row}, or a record whose text is all that can be kept. */
  public static byte[] line(Object record, RowType type, boolean delete, LakeException reason) {
    Map<String, @Nullable Object> values = new LinkedHashMap<>();
    if (named(record, type) instanceof Map<?, ?> fields) {
      fields.forEach((name, value) -> values.put(String.valueOf(name), value));
    } else {
      values.put(TEXT, record.toString());
    }
    return line(values, delete, reason);
  }

  private static byte[] line(
      Map<String, @Nullable Object> values, boolean delete, LakeException reason) {
    Map<String, @Nullable Object> all = new LinkedHashMap<>(values);
    all.put(DELETE, delete);
    all.put(REASON, reason.getMessage());
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    try (JsonGenerator json = JSON.createGenerator(line)) {
      VALUES.write(json, all);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return line.toByteArray();
  }

  /**
   * An external value with its rows as maps and its arrays as lists, as far as it is of its type.
   */
  private static @Nullable Object named(@Nullable Object value, LogicalType type) {
    if (value instanceof Row row && type instanceof RowType fields) {
      Set<String> given = row.getFieldNames(false);
      if (given == null
          ? row.getArity() != fields.getFieldCount()
          : !fields.getFieldNames().containsAll(given)) {
        return value;
      }
      Map<String, @Nullable Object> members = new LinkedHashMap<>();
      for (RowType.RowField field : fields.getFields()) {
        Object member =
            given == null ? row.getField(members.size()) : row.getField(field.getName());
        members.put(field.getName(), named(member, field.getType()));
      }
      return members;
    }
    if (value instanceof Map<?, ?> map && type instanceof MapType entries) {
      Map<@Nullable Object, @Nullable Object> members = new LinkedHashMap<>();
      map.forEach((key, member) -> members.put(key, named(member, entries.getValueType())));
      return members;
    }
    Object array = value instanceof List<?> list ? list.toArray() : value;
    if (array != null && array.getClass().isArray() && type instanceof ArrayType elements) {
      return IntStream.range(0, Array.getLength(array))
          .mapToObj(i -> named(Array.get(array, i), elements.getElementType()))
          .toList();
    }
    return value;
  }

  private static Map<String, @Nullable Object> fields(RowData row, LogicalType type) {
    List<String> names = LogicalTypeChecks.getFieldNames(type);
    List<LogicalType> types = LogicalTypeChecks.getFieldTypes(type);
    if (row.getArity() != names.size()) {
      throw new IndexOutOfBoundsException(row.getArity());
    }
    Map<String, @Nullable Object> values = new LinkedHashMap<>();
    for (int i = 0; i < names.size(); i++) {
      values.put(
          names.get(i),
          external(
              RowData.createFieldGetter(types.get(i).copy(true), i).getFieldOrNull(row),
              types.get(i)));
    }
    return values;
  }

  private static List<@Nullable Object> elements(ArrayData array, LogicalType type) {
    ArrayData.ElementGetter getter = ArrayData.createElementGetter(type.copy(true));
    List<@Nullable Object> values = new ArrayList<>();
    for (int i = 0; i < array.size(); i++) {
      values.add(external(getter.getElementOrNull(array, i), type));
    }
    return values;
  }

  private static @Nullable Object external(@Nullable Object value, LogicalType type) {
    if (value == null) {
      return null;
    }
    return switch (type.getTypeRoot()) {
      case DECIMAL -> ((DecimalData) value).toBigDecimal();
      case DATE -> LocalDate.ofEpochDay((Integer) value);
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE -> ((TimestampData) value).toInstant();
      case ARRAY -> elements((ArrayData) value, Columns.element(type));
      case MAP, MULTISET -> {
        List<@Nullable Object> keys =
            elements(((MapData) value).keyArray(), type.getChildren().get(0));
        List<@Nullable Object> values =
            elements(((MapData) value).valueArray(), Columns.element(type));
        Map<@Nullable Object, @Nullable Object> members = new LinkedHashMap<>();
        IntStream.range(0, keys.size()).forEach(i -> members.put(keys.get(i), values.get(i)));
        yield members;
      }
      case ROW, STRUCTURED_TYPE -> fields((RowData) value, type);
      default -> value;
    };
  }
}
