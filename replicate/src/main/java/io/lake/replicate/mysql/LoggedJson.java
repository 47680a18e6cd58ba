package io.lake.replicate.mysql;

import com.fasterxml.jackson.core.io.NumberOutput;
import com.github.shyiko.mysql.binlog.event.deserialization.ColumnType;
import com.github.shyiko.mysql.binlog.event.deserialization.json.JsonBinary;
import com.github.shyiko.mysql.binlog.event.deserialization.json.JsonStringFormatter;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.Base64;
import java.util.Locale;

/** Spells the log's binary JSON as a query does, where the library would spell it otherwise. */
final class LoggedJson extends JsonStringFormatter {
  private LoggedJson() {}

  static String textOf(byte[] binary) throws IOException {
    if (binary.length == 0) {
      return "null";
    }
    LoggedJson text = new LoggedJson();
    JsonBinary.parse(binary, text);
    return text.getString();
  }

  /** The shortest digits that give the number, which Java 17's own are not always. */
  @Override
  public void value(double number) {
    value(new BigDecimal(NumberOutput.toString(number, true)));
  }

  @Override
  public void valueDatetime(
      int year, int month, int day, int hour, int minute, int second, int micros) {
    value(
        String.format(
            Locale.ROOT,
            "%04d-%02d-%02d %02d:%02d:%02d.%06d",
            year,
            month,
            day,
            hour,
            minute,
            second,
            micros));
  }

  @Override
  public void valueTime(int hour, int minute, int second, int micros) {
    value(String.format(Locale.ROOT, "%02d:%02d:%02d.%06d", hour, minute, second, micros));
  }

  @Override
  public void valueOpaque(ColumnType type, byte[] bytes) {
    value(
        "base64:type"
            + type.getCode()
            + ":"
            + Base64.getMimeEncoder(76, new byte[] {'\n'}).encodeToString(bytes));
  }
}
