package io.lake.ingest.value;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import io.lake.flink.internal.types.JsonValueWriter;
import java.io.IOException;
import java.io.Reader;
import java.io.Writer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads and writes values as JSON, spelled as Spark's {@code to_json} spells them. */
public final class Json {
  /** The deepest nesting of arrays and objects inside one value. */
  public static final int MAX_DEPTH = 32;

  private static final JsonFactory FACTORY =
      JsonFactory.builder()
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .build()
          .setRootValueSeparator(null);

  private static final JsonValueWriter VALUES =
      new JsonValueWriter(ValueText::of, JsonNumber.class::isInstance);

  private Json() {}

  public static JsonParser parser(Reader text) throws IOException {
    return FACTORY.createParser(text);
  }

  public static JsonGenerator generator(Writer out) throws IOException {
    return FACTORY.createGenerator(out);
  }

  /** Reads a text that is exactly one value. */
  public static @Nullable Object parse(String text) throws IOException {
    try (JsonParser parser = FACTORY.createParser(text)) {
      parser.nextToken();
      Object value = read(parser);
      if (parser.nextToken() != null) {
        throw new JsonParseException(parser, "more text follows the value");
      }
      return value;
    }
  }

  /** Reads the value that starts at the parser's current token. */
  public static @Nullable Object read(JsonParser parser) throws IOException {
    return read(parser, 0);
  }

  private static @Nullable Object read(JsonParser parser, int depth) throws IOException {
    JsonToken token = parser.currentToken();
    if (token == null) {
      throw new JsonParseException(parser, "a value is missing");
    }
    if (token.isStructStart() && depth == MAX_DEPTH) {
      throw new JsonParseException(
          parser, "values nest deeper than the limit of " + MAX_DEPTH + " levels");
    }
    return switch (token) {
      case VALUE_STRING -> wholeCharacters(parser, parser.getText());
      case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> new JsonNumber(parser.getText());
      case VALUE_TRUE, VALUE_FALSE -> parser.getBooleanValue();
      case VALUE_NULL -> null;
      case START_ARRAY -> {
        List<@Nullable Object> elements = new ArrayList<>();
        while (parser.nextToken() != JsonToken.END_ARRAY) {
          elements.add(read(parser, depth + 1));
        }
        yield elements;
      }
      case START_OBJECT -> {
        Map<String, @Nullable Object> members = new LinkedHashMap<>();
        for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
          parser.nextToken();
          members.put(wholeCharacters(parser, name), read(parser, depth + 1));
        }
        yield members;
      }
      default -> throw new JsonParseException(parser, "a value is missing");
    };
  }

  /** UTF-8 cannot hold half a surrogate pair, and Java would store a question mark for it. */
  private static String wholeCharacters(JsonParser parser, String text) throws IOException {
    for (int i = 0; i < text.length(); ) {
      int c = text.codePointAt(i);
      if (c >= Character.MIN_SURROGATE && c <= Character.MAX_SURROGATE) {
        throw new JsonParseException(parser, "a string holds half of a surrogate pair");
      }
      i += Character.charCount(c);
    }
    return text;
  }

  public static void write(JsonGenerator out, @Nullable Object value) throws IOException {
    VALUES.write(out, value);
  }
}
