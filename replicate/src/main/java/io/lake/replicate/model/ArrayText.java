package io.lake.replicate.model;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** PostgreSQL's text of an array. */
public final class ArrayText {
  private ArrayText() {}

  /** The elements of an array that has one dimension and starts at 1. */
  public static List<@Nullable String> elementsOf(String text) {
    if (!text.startsWith("{") || text.startsWith("{{")) {
      throw new IllegalArgumentException(
          "The array has several dimensions, or does not start at 1.");
    }
    List<@Nullable String> elements = new ArrayList<>();
    for (int at = 1; at < text.length() - 1; at++) {
      if (text.charAt(at) == '"') {
        StringBuilder element = new StringBuilder();
        for (at++; text.charAt(at) != '"'; at++) {
          at += text.charAt(at) == '\\' ? 1 : 0;
          element.append(text.charAt(at));
        }
        elements.add(element.toString());
        at++;
      } else {
        int comma = text.indexOf(',', at);
        String element = text.substring(at, comma < 0 ? text.length() - 1 : comma);
        elements.add(element.equals("NULL") ? null : element);
        at += element.length();
      }
    }
    return elements;
  }
}
