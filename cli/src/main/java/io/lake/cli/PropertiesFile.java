package io.lake.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lake.LakeException;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.io.StringReader;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Stack;
import java.util.TreeSet;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/**
 * Turns the file that {@code --props} names into arguments: a flag's name into that flag, and any
 * other into an {@code --option}. The command line outranks the file.
 */
final class PropertiesFile implements CommandLine.IParameterPreprocessor {
  static final String FLAG = "--props";

  @Override
  @SuppressWarnings("JdkObsolete") // Picocli's signature.
  public boolean preprocess(
      Stack<String> remaining, CommandSpec command, ArgSpec unused, Map<String, Object> info) {
    List<String> args = new ArrayList<>(remaining);
    Collections.reverse(args);
    for (String file : valuesOf(args, FLAG)) {
      Properties properties = new Properties();
      try {
        properties.load(new StringReader(read(file, storageSettings(args, command))));
      } catch (IOException | IllegalArgumentException | LakeException e) {
        throw new CommandLine.ParameterException(
            command.commandLine(), FLAG + " cannot be read: " + e.getMessage(), e);
      }
      // The stack's top is parsed first, and a later option replaces an earlier one.
      for (String name : new TreeSet<>(properties.stringPropertyNames())) {
        String value = properties.getProperty(name).strip();
        OptionSpec flag = command.optionsMap().get("--" + name);
        if (flag == null) {
          remaining.push("--option=" + name + "=" + value);
        } else if (flag.type() == Map.class
            || Stream.of(flag.names()).allMatch(alias -> valuesOf(args, alias).isEmpty())) {
          remaining.push("--" + name + "=" + value);
        }
      }
    }
    return false;
  }

  /** The text of a small file, at a local path or a URI. */
  static String read(String file, Map<String, String> storage) throws IOException {
    TableLocation location = new TableLocation(file, storage);
    String parent = location.path().substring(0, location.path().lastIndexOf('/') + 1);
    Storage directory = new TableLocation(parent, storage).open();
    if (!directory.exists(location.name())) {
      throw new LakeException(location + " does not exist.");
    }
    return decode(directory.read(location.name()), location + " is not UTF-8. Save it as that.");
  }

  /** UTF-8 text without its byte-order mark. Other bytes are refused with the message. */
  static String decode(byte[] bytes, String refusal) {
    try {
      return UTF_8
          .newDecoder()
          .decode(ByteBuffer.wrap(bytes))
          .toString()
          .replaceFirst("^\uFEFF", "");
    } catch (CharacterCodingException e) {
      throw new LakeException(refusal, e);
    }
  }

  private static Map<String, String> storageSettings(List<String> args, CommandSpec command) {
    Map<String, String> options = new HashMap<>();
    Stream.of(command.findOption("--option").names())
        .flatMap(flag -> valuesOf(args, flag).stream())
        .map(option -> option.split("=", 2))
        .filter(option -> option.length == 2)
        .forEach(option -> options.put(option[0], option[1]));
    return TableLocation.settingsAmong(options);
  }

  /** What follows each use of a flag; the empty string at the end of the line. */
  private static List<String> valuesOf(List<String> args, String flag) {
    List<String> values = new ArrayList<>();
    for (int i = 0; i < args.size(); i++) {
      if (args.get(i).equals(flag)) {
        values.add(i + 1 < args.size() ? args.get(i + 1) : "");
      } else if (args.get(i).startsWith(flag + "=")) {
        values.add(args.get(i).substring(flag.length() + 1));
      }
    }
    return values;
  }
}
