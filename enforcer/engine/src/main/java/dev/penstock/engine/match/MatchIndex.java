package dev.penstock.engine.match;

import dev.penstock.policy.Match;
import dev.penstock.policy.PathPattern;
import org.agrona.collections.IntArrayList;
import org.jspecify.annotations.Nullable;

/**
 * Finds the matchers that may hold for a request without trying them all: a tree of path segments,
 * whose nodes file their entries by header value or host. Filled once, then only read.
 */
public final class MatchIndex {
  private static final class Node {
    final SliceMap<Node> literals = new SliceMap<>();
    @Nullable Node parameter;
    @Nullable Candidates exactly;
    @Nullable Candidates andBelow;

    Node child(PathPattern.Segment segment) {
      if (!segment.parameter()) {
        return literals.getOrAdd(segment.text(), Node::new);
      }
      if (parameter == null) {
        parameter = new Node();
      }
      return parameter;
    }

    Candidates candidates(boolean prefix) {
      if (prefix) {
        andBelow = andBelow == null ? new Candidates() : andBelow;
        return andBelow;
      }
      exactly = exactly == null ? new Candidates() : exactly;
      return exactly;
    }
  }

  private final Candidates anyPath = new Candidates();
  private @Nullable Node root;

  /** Ids must come in rising order. */
  public void add(int id, RequestMatcher matcher) {
    for (Match entry : matcher.entries()) {

      PathPattern path = entry.path();
      (path == null ? anyPath : nodeOf(path).candidates(path.prefix())).add(id, matcher, entry);
    }
  }

  private Node nodeOf(PathPattern path) {
    if (root == null) {
      root = new Node();
    }
    Node node = root;
    for (PathPattern.Segment segment : path.segments()) {
      node = node.child(segment);
    }
    return node;
  }

  /** Fills {@code found} with the ids, each once and in rising order. */
  public void find(ParsedRequest parsed, IntArrayList found) {

    found.clear();
    anyPath.find(parsed, found);
    for (int i = 0; root != null && i < parsed.paths().count(); i++) {
      PathCursor path = parsed.paths().get(i);
      descend(root, path, path.first(), parsed, found);
    }
  }

  private static void descend(
      Node node, PathCursor path, int at, ParsedRequest parsed, IntArrayList found) {
    if (node.andBelow != null) {
      node.andBelow.find(parsed, found);
    }
    if (at == PathCursor.END) {
      if (node.exactly != null) {
        node.exactly.find(parsed, found);
      }
      return;
    }
    int end = path.endOf(at);
    Node literal = node.literals.get(path.text(), at, end);
    if (literal != null) {
      descend(literal, path, path.after(end), parsed, found);
    }
    if (node.parameter != null && end > at) {
      descend(node.parameter, path, path.after(end), parsed, found);
    }
  }
}
