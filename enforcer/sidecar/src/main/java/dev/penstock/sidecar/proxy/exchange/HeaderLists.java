package dev.penstock.sidecar.proxy.exchange;

import java.util.ArrayList;
import java.util.List;

/** Reads header fields whose value is a list with commas. */
public final class HeaderLists {
  private HeaderLists() {}

  public static List<String> split(List<? extends CharSequence> values) {
    List<String> tokens = new ArrayList<>(2);
    for (CharSequence value : values) {
      for (String token : value.toString().split(",", -1)) {
        if (!token.isBlank()) {
          tokens.add(token.strip());
        }
      }
    }
    return tokens;
  }
}
