package io.lake.ingest.schema;

import io.lake.LakeException;
import io.lake.ingest.value.Json;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Schemas;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;

/** Schemas as {@code --schema} spells them: {@code id BIGINT, name STRING}. */
public final class SchemaText {
  private static final Pattern COLUMN =
      Pattern.compile("(`(?:[^`]++|``)++`|\\S+)\\s+(\\S.*)", Pattern.DOTALL);
  private static final int MAX_DEPTH = 2 * Json.MAX_DEPTH;

  private SchemaText() {}

  public static RowType parse(String text) {
    List<RowType.RowField> fields = splitColumns(text).stream().map(SchemaText::column).toList();
    Set<String> names = new HashSet<>();
    for (RowType.RowField field : fields) {
      if (!names.add(field.getName())) {
        throw new LakeException(
            "--schema names the column " + Text.quote(field.getName()) + " twice.");
      }
    }
    return new RowType(false, fields);
  }

  public static String columnsOf(RowType row) {
    return row.getFields().stream()
        .map(field -> nameOf(field.getName()) + " " + of(field.getType()))
        .collect(Collectors.joining(", "));
  }

  /** The type, without its own nullability. */
  public static String of(LogicalType type) {
    return type.copy(true).asSummaryString();
  }

  /** In backticks if it needs them. */
  public static String nameOf(String column) {
    return Schemas.plainName(column).equals(column) ? column : ColumnNames.quoted(column);
  }

  private static RowType.RowField column(String text) {
    Matcher parts = COLUMN.matcher(text.strip());
    if (!parts.matches()) {
      throw new LakeException(
          "--schema has "
              + Text.quote(text.strip())
              + " where a name and a type belong. Write it as 'id BIGINT, name STRING'.");
    }
    String name = parts.group(1).replaceAll("^`|`$", "").replace("``", "`");
    try {
      LogicalType type = LogicalTypeParser.parse(parts.group(2), SchemaText.class.getClassLoader());
      if (isKnown(type)) {
        return new RowType.RowField(name, type);
      }
      throw new ValidationException("Unknown type");
    } catch (ValidationException e) {
      throw new LakeException(
          "--schema gives the column "
              + Text.quote(name)
              + " the type "
              + Text.quote(parts.group(2))
              + ", which is not a Flink SQL type. Some that are: STRING, BOOLEAN, INT, BIGINT, DOUBLE, DECIMAL(10, 2), DATE, TIMESTAMP(3), ARRAY<INT>.",
          e);
    }
  }

  private static boolean isKnown(LogicalType type) {
    return !type.is(LogicalTypeRoot.UNRESOLVED)
        && type.getChildren().stream().allMatch(SchemaText::isKnown);
  }

  private static List<String> splitColumns(String text) {
    List<String> columns = new ArrayList<>();
    int depth = 0;
    int start = 0;
    boolean inName = false;
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c == '`' || inName) {
        inName ^= c == '`';
      } else if (c == '(' || c == '<') {
        if (++depth > MAX_DEPTH) {
          throw new LakeException(
              "--schema nests deeper than the limit of " + Json.MAX_DEPTH + " levels.");
        }
      } else if (c == ')' || c == '>') {
        depth--;
      } else if (c == ',' && depth == 0) {
        columns.add(text.substring(start, i));
        start = i + 1;
      }
    }
    columns.add(text.substring(start));
    return columns;
  }
}
