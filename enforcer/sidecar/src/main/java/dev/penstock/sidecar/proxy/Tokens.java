package dev.penstock.sidecar.proxy;

import java.util.ArrayList;
import java.util.List;

/** Reads header fields whose value is a list with commas. */
final class Tokens {
  private Tokens() {}

  static List<String> of(List<? extends CharSequence> values) {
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
