package dev.penstock.policy.read;

import dev.penstock.policy.Match;
import dev.penstock.policy.PathPattern;
import dev.penstock.policy.PathPattern.Segment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Tells when some matches plainly take in every request of others. In doubt, they do not. */
final class MatchCoverage {
  private MatchCoverage() {}

  static boolean covers(List<Match> wide, List<Match> narrow) {
    return !narrow.isEmpty()
        && narrow.stream().allMatch(match -> wide.stream().anyMatch(one -> covers(one, match)));
  }

  private static boolean covers(Match wide, Match narrow) {
    return covers(wide.path(), narrow.path())
        && (wide.methods().isEmpty()
            || (!narrow.methods().isEmpty() && wide.methods().containsAll(narrow.methods())))
        && (wide.host() == null || wide.host().equals(narrow.host()))
        && narrow.headers().containsAll(wide.headers())
        && narrow.query().containsAll(wide.query())
        && narrow.claims().containsAll(wide.claims())
        && (wide.clientIps().isEmpty() || wide.clientIps().equals(narrow.clientIps()));
  }

  private static boolean covers(@Nullable PathPattern wide, @Nullable PathPattern narrow) {
    if (wide == null || (wide.prefix() && wide.segments().isEmpty())) {
      return true;
    }
    if (narrow == null) {
      return false;
    }
    int extra = narrow.segments().size() - wide.segments().size();
    if (wide.prefix() ? extra < 0 : extra != 0 || narrow.prefix()) {
      return false;
    }
    for (int i = 0; i < wide.segments().size(); i++) {
      Segment segment = wide.segments().get(i);
      if (!segment.parameter() && !segment.equals(narrow.segments().get(i))) {
        return false;
      }
    }
    return true;
  }
}
