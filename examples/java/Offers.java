import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.rowmatch.EventException;
import org.rowmatch.Model;

/** Finds the plan for a customer. Run it from the root of the checkout, as docs/java.md shows. */
public class Offers {
  record Customer(int age, String gender, boolean isBigSpender) {}

  record Offer(String recommendedPlan) {}

  public static void main(String[] arguments) {
    try (Model model = Model.load(Path.of("examples/offers/model.toml"))) {
      System.out.println(model.match(Map.of("age", 45, "gender", "Male", "isBigSpender", true)));

      Function<Customer, List<Offer>> offers = model.bind(Customer.class, Offer.class);
      for (Offer offer : offers.apply(new Customer(45, "Male", true))) {
        System.out.println("the plan is " + offer.recommendedPlan());
      }

      System.out.println(model.why(new Customer(12, "Male", false)));

      try {
        model.match(Map.of("age", "old", "gender", "Male", "isBigSpender", true));
      } catch (EventException failed) {
        System.out.println(failed.error().field() + " is to blame: " + failed.getMessage());
      }
    }
  }
}
