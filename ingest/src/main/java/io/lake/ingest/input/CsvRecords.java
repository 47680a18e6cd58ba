package io.lake.ingest.input;

import io.lake.LakeException;
import io.lake.ingest.schema.ColumnNames;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.common.Threads;
import java.io.IOException;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A CSV file with a header. Blank rows are skipped, and so are columns with no name and no value,
 * row numbers with no name, and a {@link TotalsRow}.
 */
final class CsvRecords implements Records {
  private static final Pattern ROW_NUMBER = Pattern.compile("0|[1-9]\\d{0,9}");

  private final SourceFile file;
  private final Threads.IoSupplier<TextInput> reopen;
  private final CsvDialect dialect;
  private final TextInput text;
  private final CsvTokenizer tokenizer;
  private final List<String> columns = new ArrayList<>();
  private final List<@Nullable String> header = new ArrayList<>();
  private final int[] cellOfColumn;
  private final List<String> remarks = new ArrayList<>();
  private final boolean hasRowNumbers;
  private boolean sawTotalsLabel;

  CsvRecords(
      SourceFile file,
      TextInput text,
      Threads.IoSupplier<TextInput> reopen,
      List<String> keyColumns)
      throws IOException {
    this.file = file;
    this.text = text;
    this.reopen = reopen;
    String start = text.peek();
    dialect =
        CsvDialect.detect(start, keyColumns).orElseThrow(() -> noHeader(file, start, keyColumns));
    tokenizer = new CsvTokenizer(text, dialect);
    if (readToHeader(tokenizer)) {
      remarks.add(
          file
              + ": the header is on line "
              + tokenizer.line()
              + ", and the text above it is skipped.");
    }
    for (String name : tokenizer.cells()) {
      header.add(name == null || name.isBlank() ? null : name.strip());
    }
    // pandas and R give no name to their index, which is the row's number unless someone has set
    // it.
    String index = header.get(0) == null ? firstValue(start) : "";
    hasRowNumbers =
        ROW_NUMBER.matcher(index).matches() && ColumnNames.find(keyColumns, CsvDialect.INDEX) < 0;
    if (hasRowNumbers) {
      remarks.add(file + ": the first column has row numbers and no name, and is skipped.");
    } else if (!index.isEmpty()) {
      header.set(0, CsvDialect.INDEX);
    }
    cellOfColumn = IntStream.range(0, header.size()).filter(i -> header.get(i) != null).toArray();
    header.stream().filter(Objects::nonNull).forEach(columns::add);
  }

  /** Returns whether there was a title above it. */
  private boolean readToHeader(CsvTokenizer records) throws IOException {
    boolean title = false;
    for (int i = 0; i < dialect.titleRecords(); i++) {
      title |= records.next() && !records.isBlank();
    }
    records.next();
    return title;
  }

  private String firstValue(String start) throws IOException {
    CsvTokenizer records = new CsvTokenizer(new StringReader(start), dialect);
    try {
      readToHeader(records);
      while (records.next()) {
        if (!records.isBlank()) {
          return Objects.requireNonNullElse(records.cells().get(0), "").strip();
        }
      }
      return "";
    } catch (IOException rowIsCutOrBroken) {
      return records.cells().isEmpty()
          ? ""
          : Objects.requireNonNullElse(records.cells().get(0), "").strip();
    }
  }

  /** Only the first row with such a label can be, so the file is read again at most once. */
  private boolean isTotalsRow() throws IOException {
    if (sawTotalsLabel || !TotalsRow.isLabelled(tokenizer.cells())) {
      return false;
    }
    sawTotalsLabel = true;
    try (TextInput copy = reopen.get()) {
      CsvTokenizer rows = new CsvTokenizer(copy, dialect);
      readToHeader(rows);
      if (!TotalsRow.isAt(tokenizer.line(), tokenizer.cells(), rows, copy)) {
        return false;
      }
    }
    remarks.add(position() + " is a row of totals, and is skipped.");
    return true;
  }

  private static LakeException noHeader(SourceFile file, String start, List<String> keyColumns) {
    return new LakeException(
        file
            + ": found no header"
            + (keyColumns.isEmpty()
                ? ""
                : " that names the key " + ColumnNames.describe(keyColumns))
            + ". The file starts with "
            + Text.quote(start.strip().lines().findFirst().orElse(""))
            + (keyColumns.isEmpty() ? ". Check" : ". Check --key, and")
            + " that the first row names the columns, separated by commas, semicolons, tabs or bars.");
  }

  @Override
  public boolean next() {
    try {
      do {
        text.startRecord();
        if (!tokenizer.next()) {
          return false;
        }
      } while (tokenizer.isBlank() || isTotalsRow());
    } catch (IOException e) {
      throw RecordFiles.unreadable(position(tokenizer.cells().size()), e);
    }
    checkShape(tokenizer.cells());
    return true;
  }

  private void checkShape(List<@Nullable String> cells) {
    if (cells.size() != header.size()) {
      throw new BadRecordException(
          position(Math.min(cells.size(), header.size()))
              + ": the row has "
              + cells.size()
              + " values, but the header has "
              + header.size()
              + (cells.size() > header.size()
                  ? ". Put quotes around a value that holds the separator."
                  : ". Give every row all its separators."),
          textOf(cells));
    }
    for (int i = 0; columns.size() < header.size() && i < header.size(); i++) {
      String value = cells.get(i);
      if (header.get(i) == null
          && value != null
          && !value.isBlank()
          && !(i == 0 && hasRowNumbers && ROW_NUMBER.matcher(value).matches())) {
        throw new BadRecordException(
            position(i)
                + ": the value "
                + Text.quote(value)
                + " has no name in the header. Give the column one.",
            textOf(cells));
      }
    }
  }

  /** The cells as standard CSV. */
  private static String textOf(List<@Nullable String> cells) {
    return cells.stream()
        .map(
            cell ->
                cell == null
                    ? ""
                    : cell.matches("[^,\"\r\n]+") ? cell : '"' + cell.replace("\"", "\"\"") + '"')
        .collect(Collectors.joining(","));
  }

  @Override
  public List<String> columns() {
    return columns;
  }

  @Override
  public @Nullable Object value(int column) {
    return tokenizer.cells().get(cellOfColumn[column]);
  }

  @Override
  public boolean isUntyped(int column) {
    return true;
  }

  @Override
  public boolean isSeparatedBy(char separator) {
    return dialect.separator() == separator;
  }

  @Override
  public List<String> remarks() {
    return List.copyOf(remarks);
  }

  @Override
  public String position() {
    return file + ", line " + tokenizer.line();
  }

  private String position(int cell) {
    String name = cell < header.size() ? header.get(cell) : null;
    return position() + ", column " + (name == null ? String.valueOf(cell + 1) : Text.quote(name));
  }

  @Override
  public void close() throws IOException {
    text.close();
  }
}
