package io.lake.flink.internal.types;

import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Writes lists, maps and scalars as JSON. NaN and the infinities become strings.
 *
 * @param text formats a map's key, or a value for which JSON has no type
 * @param isNumeral whether a value that is not a {@link Number} prints as a JSON number
 */
public record JsonValueWriter(Function<Object, String> text, Predicate<Object> isNumeral) {
  public void write(JsonGenerator out, @Nullable Object value) throws IOException {
    if (value == null) {
      out.writeNull();
    } else if (value instanceof String string) {
      out.writeString(string);
    } else if (value instanceof Boolean flag) {
      out.writeBoolean(flag);
    } else if (value instanceof Number number
        ? Double.isFinite(number.doubleValue())
        : isNumeral.test(value)) {
      out.writeNumber(value.toString());
    } else if (value instanceof byte[] bytes) {
      out.writeBinary(bytes);
    } else if (value instanceof List<?> elements) {
      out.writeStartArray();
      for (Object element : elements) {
        write(out, element);
      }
      out.writeEndArray();
    } else if (value instanceof Map<?, ?> members) {
      out.writeStartObject();
      for (Map.Entry<?, ?> member : members.entrySet()) {
        out.writeFieldName(member.getKey() == null ? "null" : text.apply(member.getKey()));
        write(out, member.getValue());
      }
      out.writeEndObject();
    } else {
      out.writeString(value instanceof Number ? value.toString() : text.apply(value));
    }
  }
}
