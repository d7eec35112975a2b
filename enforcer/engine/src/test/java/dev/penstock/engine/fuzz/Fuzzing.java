package dev.penstock.engine.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.engine.Engine;
import dev.penstock.engine.Request;
import dev.penstock.engine.SimpleRequest;
import dev.penstock.engine.Ticket;
import dev.penstock.engine.time.SimulatedClock;
import dev.penstock.policy.read.PolicyReader;
import dev.penstock.policy.read.Reading;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** What the engine's fuzz targets share. */
final class Fuzzing {
  private Fuzzing() {}

  static String text(byte[] input) {
    return new String(input, UTF_8);
  }

  /** An engine with one valid policy, whose spec has these fields beside its selector. */
  static Engine engine(String fields) {
    String yaml =
        """
        apiVersion: penstock.dev/v1alpha1
        kind: ThrottlePolicy
        metadata: {name: p}
        spec: {selector: {matchLabels: {app: a}}, %s}
        """
            .formatted(fields);
    var engine = new Engine(new SimulatedClock(Instant.EPOCH));
    engine.apply(List.of(((Reading.Valid) PolicyReader.read("p", yaml).getFirst()).policy()));
    return engine;
  }

  /** A YAML string that holds exactly this text. */
  static String quoted(String text) {
    return text.codePoints()
        .mapToObj(c -> "\\U" + HexFormat.of().toHexDigits(c))
        .collect(Collectors.joining("", "\"", "\""));
  }

  static String percentEncoded(String text) {
    return HexFormat.of().withPrefix("%").formatHex(text.getBytes(UTF_8));
  }

  static Request get(String target) {
    return new SimpleRequest("GET", target, Map.of(), null);
  }

  static boolean admits(Engine engine, Request request) {
    Ticket ticket = engine.newTicket();
    boolean admitted = ticket.admit(request) == Ticket.State.ADMITTED;
    ticket.finish(Ticket.Ending.SERVED);
    return admitted;
  }

  /** Holds for all that may reach a terminal or a log. */
  static void assertPrintable(String text) {
    assertThat(text.chars().noneMatch(Character::isISOControl)).as("printable: %s", text).isTrue();
  }
}
