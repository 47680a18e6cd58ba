package io.lake.table.spi.data;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Hudi's conventions for Avro schemas.
 *
 * <p>A column may have any name, and Avro allows few. So {@link Schema.Field#name} is the column's
 * {@link #storedName}, which is also what files and paths hold. Every other name is the user's.
 */
public final class Schemas {
  public static final String COMMIT_TIME = "_hoodie_commit_time";
  public static final String COMMIT_SEQNO = "_hoodie_commit_seqno";
  public static final String RECORD_KEY = "_hoodie_record_key";
  public static final String PARTITION_PATH = "_hoodie_partition_path";
  public static final String FILE_NAME = "_hoodie_file_name";

  /** The nullable strings that precede the user's columns in every data file. */
  public static final List<String> META_COLUMNS =
      List.of(COMMIT_TIME, COMMIT_SEQNO, RECORD_KEY, PARTITION_PATH, FILE_NAME);

  /** The property that names the SQL type of an Avro int or map that is not a plain one. */
  public static final String SQL_TYPE = "lake.type";

  /**
   * The property with the fractional digits of a time or timestamp, where its Avro type implies
   * others.
   */
  public static final String PRECISION = "lake.precision";

  private Schemas() {}

  /** Parses a stored record schema, or throws {@link MalformedDataException}. */
  public static Schema parseRecord(String json) {
    Schema parsed;
    try {
      parsed = new Schema.Parser().setValidateDefaults(false).parse(json);
    } catch (RuntimeException e) {
      // Avro reports a bad schema with many kinds of exception.
      throw new MalformedDataException(
          "a schema is not valid: " + Text.quote(String.valueOf(e.getMessage())));
    }
    if (parsed.getType() != Schema.Type.RECORD) {
      throw new MalformedDataException("a schema is not a record");
    }
    TypeLimits.check(parsed);
    return parsed;
  }

  public static boolean isNullable(Schema type) {
    return type.isUnion() && type.isNullable();
  }

  /** The type of a value that is there: {@code X} for {@code [null, X]} and {@code [X, null]}. */
  public static Schema valueType(Schema type) {
    return type.isUnion() ? type.getTypes().get(valueBranch(type)) : type;
  }

  /** The branch of a nullable union that holds the value. */
  public static int valueBranch(Schema union) {
    return union.getTypes().get(0).getType() == Schema.Type.NULL ? 1 : 0;
  }

  /** Whether a type is a decimal or an integer, and each of its values is one of this decimal. */
  public static boolean fitsInDecimal(Schema type, LogicalTypes.Decimal wide) {
    int wholeDigits = wide.getPrecision() - wide.getScale();
    if (type.getLogicalType() instanceof LogicalTypes.Decimal narrow) {
      return wide.getScale() >= narrow.getScale()
          && wholeDigits >= narrow.getPrecision() - narrow.getScale();
    }
    return type.getLogicalType() == null
        && ((type.getType() == Schema.Type.INT && wholeDigits >= 10)
            || (type.getType() == Schema.Type.LONG && wholeDigits >= 19));
  }

  public static Schema nullable(Schema type) {
    return Schema.createUnion(Schema.create(Schema.Type.NULL), type);
  }

  public static Schema nullableString() {
    return nullable(Schema.create(Schema.Type.STRING));
  }

  /**
   * A record of the same name with copies of these fields, as Avro lets no two records share one.
   */
  public static Schema withFields(Schema row, List<Schema.Field> fields) {
    List<Schema.Field> copies =
        fields.stream().map(field -> new Schema.Field(field, field.schema())).toList();
    Schema record = Schema.createRecord(row.getName(), null, row.getNamespace(), false, copies);
    record.addAllProps(row);
    return record;
  }

  /** A copy of a record in which a property has another value, or with null none. */
  public static Schema withProperty(Schema row, String property, @Nullable Object value) {
    Schema record =
        Schema.createRecord(
            row.getName(),
            row.getDoc(),
            row.getNamespace(),
            false,
            row.getFields().stream()
                .map(field -> new Schema.Field(field, field.schema()))
                .toList());
    Map<String, Object> properties = new LinkedHashMap<>(row.getObjectProps());
    properties.compute(property, (name, before) -> value);
    properties.forEach(record::addProp);
    return record;
  }

  /** A field with another's documentation and properties, less those that are named. */
  public static Schema.Field copy(
      Schema.Field field, String storedName, Schema type, String... leftOut) {
    boolean nullFirst = type.isUnion() && valueBranch(type) == 1;
    Schema.Field copy =
        new Schema.Field(
            storedName, type, field.doc(), nullFirst ? Schema.Field.NULL_DEFAULT_VALUE : null);
    Map<String, Object> properties = new LinkedHashMap<>(field.getObjectProps());
    properties.keySet().removeAll(List.of(leftOut));
    properties.forEach(copy::addProp);
    return copy;
  }

  /** The bits of the SQL integer that an Avro int stands for. */
  public static int bitsOf(Schema integer) {
    return switch (Objects.requireNonNullElse(integer.getProp(SQL_TYPE), "")) {
      case "TINYINT" -> Byte.SIZE;
      case "SMALLINT" -> Short.SIZE;
      default -> Integer.SIZE;
    };
  }

  /** Appends those of the named columns that the row lacks; the same schema if it lacks none. */
  public static Schema withColumns(
      Schema row, List<String> names, Function<String, Schema.Field> column) {
    List<Schema.Field> fields = new ArrayList<>(row.getFields());
    names.stream().filter(name -> find(row, name) == null).map(column).forEach(fields::add);
    return fields.size() == row.getFields().size() ? row : withFields(row, fields);
  }

  public static Schema withMetaColumns(Schema row) {
    Schema text = nullableString();
    List<Schema.Field> fields = new ArrayList<>();
    META_COLUMNS.forEach(
        name -> fields.add(new Schema.Field(name, text, null, Schema.Field.NULL_DEFAULT_VALUE)));
    fields.addAll(row.getFields());
    return withFields(row, fields);
  }

  public static Schema withoutMetaColumns(Schema row) {
    return without(row, META_COLUMNS);
  }

  public static Schema without(Schema row, Collection<String> columns) {
    return project(row, columnNames(row).stream().filter(name -> !columns.contains(name)).toList());
  }

  /** The named columns, in the order given. */
  public static Schema project(Schema row, List<String> columns) {
    return withFields(row, columns.stream().map(name -> column(row, name)).toList());
  }

  public static List<String> columnNames(Schema row) {
    return row.getFields().stream().map(Schemas::nameOf).toList();
  }

  /** The spelling of a name in files. It is the name itself if Avro allows that. */
  public static String storedName(String name) {
    return Spellings.spell(name);
  }

  /** The inverse of {@link #storedName}. It leaves any other text as it is. */
  public static String nameOf(String stored) {
    return Spellings.read(stored);
  }

  public static String nameOf(Schema.Field field) {
    return nameOf(field.name());
  }

  /** A name in letters, digits and underscores, with no accents. */
  public static String plainName(String name) {
    return LooseNames.plain(name);
  }

  /** What all the ways to write a name have in common. */
  public static String essenceOf(String name) {
    return LooseNames.essence(nameOf(name));
  }

  /** Takes a name in either spelling. Hudi stores the letters of any alphabet as they are. */
  public static Schema.@Nullable Field find(Schema row, String name) {
    Schema.Field field = row.getField(storedName(name));
    return field != null ? field : row.getField(nameOf(name));
  }

  public static Schema.Field column(Schema row, String name) {
    Schema.Field field = find(row, name);
    if (field == null) {
      throw new LakeException(
          "There is no column %s. The columns are %s."
              .formatted(Text.quote(name), String.join(", ", columnNames(row))));
    }
    return field;
  }

  /** The schema of a delete's row, which may lack any value. */
  public static Schema allNullable(Schema row) {
    List<Schema.Field> fields = new ArrayList<>();
    for (Schema.Field field : row.getFields()) {
      Schema type = field.schema();
      fields.add(new Schema.Field(field.name(), type.isUnion() ? type : nullable(type)));
    }
    return withFields(row, fields);
  }

  /** A column of a file cannot be read, but the others can. */
  public static final class ColumnException extends LakeException {
    private static final long serialVersionUID = 1L;

    private final String column;
    private final String problem;
    private final String remedy;

    /**
     * Takes the parts of the message, without full stops.
     *
     * @param column the top-level column, also if the problem is in a field inside it
     * @param remedy the way out that keeps the column
     */
    public ColumnException(String column, String problem, String remedy) {
      super(problem + ". Leave the column out, or " + remedy + ".");
      this.column = column;
      this.problem = problem;
      this.remedy = remedy;
    }

    public String column() {
      return column;
    }

    /** The message, with the words that tell how to leave the column out. */
    public String messageWith(String howToLeaveOut) {
      return problem + ". Leave the column out " + howToLeaveOut + ", or " + remedy + ".";
    }
  }
}
