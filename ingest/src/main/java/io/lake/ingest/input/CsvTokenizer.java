package io.lake.ingest.input;

import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.io.IOContext;
import com.fasterxml.jackson.dataformat.csv.CsvFactory;
import com.fasterxml.jackson.dataformat.csv.CsvParser;
import com.fasterxml.jackson.dataformat.csv.CsvSchema;
import java.io.IOException;
import java.io.Reader;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The records of RFC 4180 text. An empty cell is null unless it is quoted. */
final class CsvTokenizer {
  private final Parser parser;
  private final List<@Nullable String> cells = new ArrayList<>();
  private long line = 1;
  private boolean blank;

  CsvTokenizer(Reader text, CsvDialect dialect) throws IOException {
    parser =
        (Parser)
            new Parsers()
                .enable(CsvParser.Feature.EMPTY_UNQUOTED_STRING_AS_NULL)
                .configure(CsvParser.Feature.TRIM_SPACES, dialect.spaceAfterSeparator())
                .createParser(text);
    parser.setSchema(CsvSchema.emptySchema().withColumnSeparator(dialect.separator()));
  }

  /** The current record, which the next one overwrites. */
  List<@Nullable String> cells() {
    return cells;
  }

  /** The line on which the current record starts. */
  long line() {
    return line;
  }

  /** Whether the record is only separators and white space. */
  boolean isBlank() {
    return blank;
  }

  boolean next() throws IOException {
    cells.clear();
    blank = true;
    if (parser.nextToken() == null) {
      return false;
    }
    line = parser.currentLocation().getLineNr();
    try {
      for (JsonToken token = parser.nextToken();
          token != JsonToken.END_ARRAY;
          token = parser.nextToken()) {
        String cell = token == JsonToken.VALUE_NULL ? null : parser.getText();
        blank = blank && (cell == null || (cell.isBlank() && !parser.isQuoted()));
        cells.add(cell);
      }
    } catch (JsonParseException e) {
      throw new IOException(
          e.getOriginalMessage().startsWith("Missing closing quote")
              ? "a quote opens here and is never closed."
              : "text follows the closing quote. Write a quote inside a quoted value as \"\".",
          e);
    }
    return true;
  }

  /** Jackson's parser, with a way to ask what its decoder knows. */
  private static final class Parser extends CsvParser {
    Parser(IOContext context, int features, int csvFeatures, Reader text) {
      super(context, features, csvFeatures, null, text);
    }

    boolean isQuoted() {
      return _reader.isCurrentTokenQuoted();
    }
  }

  private static final class Parsers extends CsvFactory {
    private static final long serialVersionUID = 1L;

    @Override
    protected CsvParser _createParser(Reader text, IOContext context) {
      return new Parser(context, _parserFeatures, _csvParserFeatures, text);
    }
  }
}
