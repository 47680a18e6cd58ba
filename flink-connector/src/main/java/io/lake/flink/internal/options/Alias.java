package io.lake.flink.internal.options;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import java.math.BigDecimal;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * One of Hudi's options, and what Lake does with it.
 *
 * @param keys its spellings; one that ends in a dot stands for every key that starts so
 */
record Alias(List<String> keys, Rule rule) {

  /** Turns a value into Lake's options, or refuses it. */
  interface Rule {
    void apply(Setting given, Translation out);
  }

  /** An option as the user wrote it. */
  record Setting(String key, String value) {
    boolean is(String... choices) {
      return Stream.of(choices).anyMatch(value::equalsIgnoreCase);
    }

    boolean flag() {
      if (!is("true", "false")) {
        throw refusal("Give true or false.");
      }
      return is("true");
    }

    BigDecimal number() {
      if (!value.matches("-?\\d{1,18}(\\.\\d{1,18})?")) {
        throw refusal("Give a number.");
      }
      return new BigDecimal(value);
    }

    List<String> columns() {
      return Stream.of(value.split(",")).map(String::trim).filter(name -> !name.isEmpty()).toList();
    }

    LakeException refusal(String advice) {
      return new LakeException(
          "The option " + Text.quote(key) + " cannot be " + Text.quote(value) + ". " + advice);
    }
  }

  static Alias of(Rule rule, String... keys) {
    return new Alias(List.of(keys), rule);
  }

  /** Accepted and logged, as Lake has no counterpart and no row depends on it. */
  static Alias noted(String... keys) {
    return of((given, out) -> out.note(given), keys);
  }

  /** Lake's option takes the same values. */
  static Rule to(String lakeKey) {
    return (given, out) -> out.set(lakeKey, given.value(), given);
  }

  /** Lake's option takes the number with its unit. */
  static Rule to(String lakeKey, String unit) {
    return (given, out) -> out.set(lakeKey, given.number().toBigInteger() + " " + unit, given);
  }

  /** Accepts the values, matched whole and in any case, that say what Lake does anyway. */
  static Rule only(String regex, String reason) {
    Pattern honoured = Pattern.compile(regex, Pattern.CASE_INSENSITIVE);
    return (given, out) -> {
      if (!honoured.matcher(given.value()).matches()) {
        throw given.refusal(reason);
      }
    };
  }

  boolean matches(String key) {
    return keys.stream()
        .anyMatch(known -> known.endsWith(".") ? key.startsWith(known) : key.equals(known));
  }
}
