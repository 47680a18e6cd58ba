package io.lake.ingest.input;

import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import io.lake.LakeException;
import io.lake.ingest.value.Json;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** JSON objects, one after another or in one array. */
final class JsonRecords implements Records {
  static final int MAX_COLUMNS = 10_000;
  private static final Object ABSENT = new Object();

  private final SourceFile file;
  private final TextInput text;
  private JsonParser parser;

  /** Set if each line is parsed alone, so that the lines after a broken one can be read. */
  private final @Nullable BufferedReader lines;

  private final List<String> columns = new ArrayList<>();
  private final Map<String, Integer> indexes = new HashMap<>();
  private final List<@Nullable Object> values = new ArrayList<>();

  /** Whether a bare {@code null} is a tombstone of Kafka's, as its tools print one. */
  private final boolean skipsNulls;

  private int line;

  JsonRecords(SourceFile file, TextInput text, boolean byLine, boolean skipsNulls)
      throws IOException {
    this.skipsNulls = skipsNulls;
    this.lines = byLine ? new BufferedReader(text) : null;
    this.file = file;
    this.text = text;
    this.parser = Json.parser(text);
  }

  @Override
  public boolean next() {
    try {
      return lines == null ? readObject() : readLine(lines);
    } catch (JsonProcessingException e) {

      int start =
          parser.getParsingContext().inObject() ? line : parser.currentLocation().getLineNr();
      throw new LakeException(
          here(e.getLocation())
              + ": the JSON cannot be read: "
              + problemOf(e)
              + (start < parser.currentLocation().getLineNr()
                  ? ". The record starts on line " + start + "."
                  : "."),
          e);
    } catch (IOException e) {
      throw RecordFiles.unreadable(file + ", line " + parser.currentLocation().getLineNr(), e);
    }
  }

  static String problemOf(JsonProcessingException e) {
    // Jackson goes on to advise on its own settings, which mean nothing to our user.
    return e.getOriginalMessage()
        .split(" \\(start marker|\\(for |: enable `|, from `| \\(not recognized", -1)[0];
  }

  private boolean readLine(BufferedReader reader) throws IOException {
    String record;
    do {
      text.startRecord();
      line++;
      try {
        record = reader.readLine();
      } catch (IOException e) {
        throw RecordFiles.unreadable(position(), e);
      }
      if (record == null) {
        return false;
      }
    } while (record.isBlank() || (skipsNulls && record.strip().equals("null")));
    int known = columns.size();
    try (JsonParser ofLine = Json.parser(new StringReader(record))) {
      parser = ofLine;
      readMembers(parser.nextToken());
      if (parser.nextToken() != null) {
        throw new JsonParseException(parser, "the line goes on after its record");
      }
      return true;
    } catch (JsonProcessingException e) {
      columns.subList(known, columns.size()).clear();
      values.subList(known, values.size()).clear();
      indexes.values().removeIf(index -> index >= known);
      throw new BadRecordException(
          position() + ": the JSON cannot be read: " + problemOf(e) + ".", record);
    }
  }

  private boolean readObject() throws IOException {
    text.startRecord();
    JsonToken token = parser.nextToken();
    while (token == JsonToken.END_ARRAY
        || (skipsNulls && token == JsonToken.VALUE_NULL)
        || (token == JsonToken.START_ARRAY && parser.getParsingContext().getNestingDepth() == 1)) {
      token = parser.nextToken();
    }
    if (token == null) {
      return false;
    }
    line = parser.currentTokenLocation().getLineNr();
    readMembers(token);
    return true;
  }

  private void readMembers(@Nullable JsonToken token) throws IOException {
    if (token != JsonToken.START_OBJECT) {
      throw new JsonParseException(
          parser, "a record must be an object, such as {\"id\": 1}", parser.currentTokenLocation());
    }
    Collections.fill(values, ABSENT);
    for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
      parser.nextToken();
      values.set(indexOf(name), Json.read(parser));
    }
  }

  private int indexOf(String name) throws IOException {
    Integer known = indexes.get(name);
    if (known != null) {
      return known;
    }
    if (columns.size() == MAX_COLUMNS) {
      throw new JsonParseException(
          parser, "the records have more than the limit of " + MAX_COLUMNS + " columns");
    }
    indexes.put(name, columns.size());
    columns.add(name);
    values.add(ABSENT);
    return columns.size() - 1;
  }

  private String here(@Nullable JsonLocation reported) {
    JsonLocation location = reported == null ? parser.currentLocation() : reported;
    return file + ", line " + location.getLineNr() + ", column " + location.getColumnNr();
  }

  @Override
  public List<String> columns() {
    return columns;
  }

  @Override
  public @Nullable Object value(int column) {
    return has(column) ? values.get(column) : null;
  }

  @Override
  public boolean has(int column) {
    return !ABSENT.equals(values.get(column));
  }

  @Override
  public boolean hasOpenColumns() {
    return true;
  }

  @Override
  public String position() {
    return file + ", line " + line;
  }

  @Override
  public void close() throws IOException {
    parser.close();
    text.close();
  }
}
