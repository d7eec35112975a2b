package dev.penstock.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;
import org.xml.sax.SAXException;

/**
 * Lists the skipped tests of the Surefire reports whose paths are on standard input. {@code
 * bin/test} runs it from source, so that it works after a failed build too.
 */
final class SkippedTests {
  private SkippedTests() {}

  static void main() throws IOException, ParserConfigurationException, SAXException {
    var reports = new String(System.in.readAllBytes(), UTF_8).lines().map(Path::of).toList();
    summarize(reports).forEach(line -> IO.println("  " + line));
  }

  /** One line for each reason, with the number of tests that it skipped in each class. */
  static List<String> summarize(List<Path> reports)
      throws IOException, ParserConfigurationException, SAXException {
    var parser = DocumentBuilderFactory.newInstance().newDocumentBuilder();
    Map<String, Map<String, Integer>> byReason = new TreeMap<>();
    for (Path report : reports) {
      NodeList skips = parser.parse(report.toFile()).getElementsByTagName("skipped");
      for (int i = 0; i < skips.getLength(); i++) {
        var skip = (Element) skips.item(i);
        String testClass = ((Element) skip.getParentNode()).getAttribute("classname");
        byReason
            .computeIfAbsent(reason(skip), _ -> new TreeMap<>())
            .merge(testClass.replaceFirst(".*\\.", ""), 1, Integer::sum);
      }
    }
    return byReason.entrySet().stream()
        .map(each -> each.getKey() + ": " + counts(each.getValue()))
        .toList();
  }

  /** A disabled test has a message. An aborted one may have only its exception's stack trace. */
  private static String reason(Element skip) {
    String text =
        skip.hasAttribute("message")
            ? skip.getAttribute("message")
            : skip.getTextContent().replaceFirst("^\\s*\\S+Exception: ", "");
    return text.lines().findFirst().orElse("no reason was given");
  }

  private static String counts(Map<String, Integer> byClass) {
    return byClass.entrySet().stream()
        .map(each -> each.getKey() + " (" + each.getValue() + ")")
        .collect(Collectors.joining(", "));
  }
}
