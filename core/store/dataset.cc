#include "core/store/dataset.h"

#include <oneapi/tbb/parallel_for_each.h>
#include <openssl/evp.h>

#include <algorithm>
#include <array>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"

namespace rulecov {
namespace {

absl::Status CheckRows(const Signature& signature, const Rows& rows, size_t value_count) {
  if (rows.count > kMaxRows) {
    return Refuse(reason::kTableTooLarge,
                  absl::StrCat(signature.ToString(), " has more than ", kMaxRows, " rows"));
  }
  const auto is_sound = [&](const std::vector<ValueId>& column) {
    return column.size() == rows.count &&
           (column.empty() || std::ranges::max(column) < value_count);
  };
  if ((rows.columns.size() != signature.arity && (rows.count > 0 || !rows.columns.empty())) ||
      !std::ranges::all_of(rows.columns, is_sound)) {
    return Refuse(reason::kMalformedTable,
                  absl::StrCat(signature.ToString(), " needs ", signature.arity, " columns of ",
                               rows.count, " known values each"));
  }
  return absl::OkStatus();
}

absl::Status CheckArity(const Signature& signature, uint32_t most) {
  if (signature.arity <= most) return absl::OkStatus();
  return Refuse(reason::kTableTooLarge,
                absl::StrCat(signature.ToString(), " has more than ", most, " arguments"));
}

// Every array enters with its length, so different content never gives the same bytes.
class ContentHash {
 public:
  ContentHash() { EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr); }

  void AddNumber(uint64_t number) { EVP_DigestUpdate(context_.get(), &number, sizeof(number)); }

  template <typename Array>
  void AddArray(const Array& array) {
    AddNumber(array.size());
    EVP_DigestUpdate(context_.get(), array.data(), std::span(array).size_bytes());
  }

  std::string Finish() {
    std::string digest(EVP_MD_size(EVP_sha256()), '\0');
    EVP_DigestFinal_ex(context_.get(), reinterpret_cast<unsigned char*>(digest.data()), nullptr);
    return absl::BytesToHexString(digest);
  }

 private:
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_{EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free};
};

std::string HashOf(const Dataset& dataset) {
  ContentHash hash;
  const Dictionary& dictionary = dataset.dictionary();
  hash.AddArray(dictionary.signed_numbers());
  hash.AddArray(dictionary.unsigned_numbers());
  hash.AddArray(dictionary.ids());
  for (const std::string& symbol : dictionary.symbols()) hash.AddArray(symbol);
  const auto add_table = [&](const Signature& signature, const auto& table) {
    hash.AddArray(signature.name);
    hash.AddNumber(signature.arity);
    for (uint32_t i = 0; i < signature.arity; ++i) hash.AddArray(table.column(i));
  };
  hash.AddNumber(dataset.relations().size());
  for (const auto& [signature, relation] : dataset.relations()) {
    add_table(signature, relation);
    hash.AddNumber(relation.rows());
  }
  for (const auto& [signature, examples] : dataset.examples()) {
    add_table(signature, examples);
    hash.AddNumber(examples.positives());
    hash.AddNumber(examples.negatives());
  }
  return hash.Finish();
}

}  // namespace

absl::Status CheckSource(const DataSource& source) {
  if (source.values.size() > kMaxValues) {
    return Refuse(reason::kTableTooLarge, absl::StrCat("more than ", kMaxValues, " values"));
  }
  for (const auto& [signature, rows] : source.relations) {
    RULECOV_RETURN_IF_ERROR(CheckArity(signature, kMaxAtomArity));
    RULECOV_RETURN_IF_ERROR(CheckRows(signature, rows, source.values.size()));
  }
  for (const auto& [signature, examples] : source.examples) {
    RULECOV_RETURN_IF_ERROR(CheckArity(signature, kMaxHeadArity));
    if (signature.arity == 0) {
      return Refuse(reason::kMalformedTable,
                    absl::StrCat("examples of ", signature.ToString(),
                                 " have no arguments; such a head has one implicit example"));
    }
    RULECOV_RETURN_IF_ERROR(CheckRows(signature, examples.positives, source.values.size()));
    RULECOV_RETURN_IF_ERROR(CheckRows(signature, examples.negatives, source.values.size()));
    if (examples.positives.count + examples.negatives.count > kMaxRows) {
      return Refuse(reason::kTableTooLarge,
                    absl::StrCat(signature.ToString(), " has more than ", kMaxRows, " examples"));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const Dataset>> Dataset::Build(DataSource source) {
  RULECOV_RETURN_IF_ERROR(CheckSource(source));
  std::shared_ptr<Dataset> dataset(new Dataset);
  std::vector<ValueId> ids;
  dataset->dictionary_ = Dictionary(source, ids);
  dataset->bytes_ = dataset->dictionary_.bytes();
  source.values = {};

  uint32_t relation_count = 0;
  const auto add_relation = [&](const Signature& signature, Rows& rows, auto& relations) {
    tbb::parallel_for_each(rows.columns, [&](std::vector<ValueId>& column) {
      for (ValueId& id : column) id = ids[id];
    });
    Relation relation(relation_count++, signature.arity, std::move(rows));
    dataset->bytes_ += signature.name.size() + relation.bytes();
    return relations.emplace(signature, std::move(relation)).first->second.rows();
  };
  for (auto& [signature, rows] : source.relations) {
    dataset->fact_count_ += add_relation(signature, rows, dataset->relations_);
  }
  for (auto& [signature, rows] : source.examples) {
    ExampleSet examples(signature.arity, rows, ids);
    dataset->bytes_ += signature.name.size() + examples.bytes();
    dataset->examples_.emplace(signature, std::move(examples));
    for (const auto& [prefix, side] :
         {std::pair("pos(", &rows.positives), {"neg(", &rows.negatives}}) {
      add_relation({absl::StrCat(prefix, signature.name, ")"), signature.arity}, *side,
                   dataset->example_relations_);
    }
  }
  dataset->id_ = HashOf(*dataset);
  return dataset;
}

size_t Dataset::BytesToBuild(const DataSource& source) {
  const size_t values = source.values.size();
  // The dictionary takes no more than the table that it is made from.
  Footprint total{source.values.bytes()};
  for (const auto& [signature, rows] : source.relations) {
    total.Add(Relation::FootprintOf(signature.arity, rows.count, values));
  }
  for (const auto& [signature, examples] : source.examples) {
    const auto& [positives, negatives] = examples;
    total.Add(ExampleSet::FootprintOf(signature.arity, positives.count + negatives.count, values));
    total.Add(Relation::FootprintOf(signature.arity, positives.count, values));
    total.Add(Relation::FootprintOf(signature.arity, negatives.count, values));
  }
  return total.peak();
}

const Relation* Dataset::FindRelation(const Signature& signature) const {
  for (const auto* relations : {&relations_, &example_relations_}) {
    if (const auto found = relations->find(signature); found != relations->end()) {
      return &found->second;
    }
  }
  return nullptr;
}

std::vector<const Relation*> Dataset::AllRelations() const {
  std::vector<const Relation*> all;
  for (const auto* relations : {&relations_, &example_relations_}) {
    for (const auto& [signature, relation] : *relations) all.push_back(&relation);
  }
  return all;
}

}  // namespace rulecov
