// SPDX-License-Identifier: GPL-3.0-or-later
#include "algorithm/lobe_least_squares.h"
#include "algorithm/window.h"
#include "support/testing.h"

#include <array>
#include <cmath>

namespace gr::sparsefft::test {
namespace {

constexpr int frame_size = 512;
constexpr std::array windows{ hann_window(), three_term_window(), four_term_window() };

// Of term(weight, time), with the time in frames from the middle.
template <class Term>
double sum_over_frame(const FrameWindow& window, Term term)
{
    double sum = 0;
    for (int index = 0; index < frame_size; ++index) {
        sum += term(window.weight(index, frame_size),
                    static_cast<double>(index) / frame_size - 0.5);
    }
    return sum;
}

// `distance` channels from a line, summed the slow way.
double response(const FrameWindow& window, double distance)
{
    return sum_over_frame(window, [=](double weight, double time) {
        return weight * std::cos(2 * pi * distance * time);
    });
}

// The standard deviation of the real part of a weighted sum of neighbouring channels of
// unit noise.
template <std::size_t Count>
double deviation(const FrameWindow& window, const std::array<double, Count>& weights)
{
    double variance = 0;
    for (std::size_t one = 0; one < Count; ++one) {
        for (std::size_t other = 0; other < Count; ++other) {
            variance += weights[one] * weights[other] *
                        window.noise_correlation(static_cast<Channel>(one - other));
        }
    }
    return std::sqrt(variance / 2);
}

TEST(the_lobe_is_the_windows_transform_and_its_balance_gives_the_offset)
{
    for (const FrameWindow& window : windows) {
        for (const double offset : { 0.0, 0.1, -0.37, 0.499 }) {
            const window::Lobe lobe = window.lobe(20 + offset);
            CHECK_COUNT(lobe.home, 20);
            for (int step = -window::reach; step <= window::reach; ++step) {
                CHECK_NEAR(lobe.gain(step), response(window, step - offset), 1e-9);
                CHECK_NEAR(
                    window.gain_in(20 + step, 20 + offset), lobe.gain(step), 1e-15);
            }
        }
        for (const double offset : { 0.0, 0.1, -0.37, 0.499, 1.0 }) {
            const double below = window.gain_in(-1, offset);
            const double above = window.gain_in(1, offset);
            const double balance =
                (above - below) / (below + 2 * window.gain_in(0, offset) + above);
            CHECK_NEAR(window.offset_from_balance(balance), offset, 1e-8);
        }
        CHECK_NEAR(window.offset_from_balance(9), 1, 1e-3);
    }
}

TEST(a_windows_figures_describe_its_noise)
{
    for (const FrameWindow& window : windows) {
        const double squares =
            sum_over_frame(window, [](double weight, double) { return squared(weight); });
        const double fourths = sum_over_frame(
            window, [](double weight, double) { return std::pow(weight, 4); });
        const double overlap = sum_over_frame(window, [&](double weight, double time) {
            return time < 0 ? 0 : weight * window.weight(time * frame_size, frame_size);
        });
        CHECK_NEAR(window.noise_bandwidth, frame_size * squares, 1e-6);
        CHECK_NEAR(
            window.correlation_channels, frame_size * fourths / squared(squares), 1e-3);
        CHECK_NEAR(window.overlap_correlation, overlap / squares, 1e-4);
    }
}

TEST(a_windows_figures_describe_its_lobe)
{
    for (const FrameWindow& window : windows) {
        CHECK_NEAR(window.worst_scalloping, 1 / squared(response(window, 0.5)), 1e-3);
        CHECK(response(window, window.main_lobe - 0.1) > 0);
        CHECK_NEAR(response(window, window.main_lobe), 0, 1e-9);
        double variance = 0;
        double within = 0;
        constexpr double step = 1.0 / 32;
        for (int index = 0; index < 40 / step; ++index) {
            const double distance = (index + 0.5) * step;
            const double share =
                2 * step * squared(window.gain_in(0, distance)) / window.noise_bandwidth;
            variance += share * squared(distance);
            // The edges of whole channels lie about a quarter of one further out.
            within += distance < window.line_width / 2 - 0.25 ? share : 0;
        }
        CHECK_NEAR(window.lobe_variance, variance, 1e-3);
        CHECK_NEAR(within, 0.99, 0.006);
        for (int eighths = window::reach * 8; eighths < 100 * 8; ++eighths) {
            const double distance = eighths / 8.0;
            CHECK(2 * squared(response(window, distance)) <
                  window.sidelobe_bound(distance));
        }
    }
}

TEST(a_windows_errors_follow_from_its_noise)
{
    constexpr double offset = 0.28;
    for (const FrameWindow& window : windows) {
        const window::Lobe lobe = window.lobe(offset);
        const double total = lobe.gain(-1) + 2 * lobe.gain(0) + lobe.gain(1);
        const double balance = (lobe.gain(1) - lobe.gain(-1)) / total;
        const double offset_error =
            window.balance_terms[0] / total *
            deviation(window, std::array{ -1 - balance, -2 * balance, 1 - balance });
        CHECK_NEAR(offset_error / window.offset_error, 1, 0.06);

        const auto curvature = [&](int step) {
            return sum_over_frame(window, [=](double weight, double time) {
                return weight * pi * time * time *
                       std::cos(2 * pi * (step - offset) * time);
            });
        };
        // The amplitude takes up the home channel's part.
        std::array<double, 7> weights{};
        double norm = 0;
        for (int step = -3; step <= 3; ++step) {
            const double shape =
                curvature(step) - curvature(0) * lobe.gain(step) / lobe.gain(0);
            weights[step + 3] += shape;
            weights[3] -= shape * lobe.gain(step) / lobe.gain(0);
            norm += shape * shape;
        }
        CHECK_NEAR(deviation(window, weights) / norm / window.drift_error, 1, 0.06);
    }
}

TEST(least_squares_take_out_a_small_error_with_little_noise)
{
    constexpr double miss = 0.01;
    for (const FrameWindow& window : windows) {
        const LobeLeastSquares fit(window);
        for (const double offset : { 0.0, 0.22, -0.48 }) {
            const double scale =
                window.gain_in(0, offset + miss) / window.gain_in(0, offset);
            const double refined = fit.refined(offset, [&](int step) {
                return window.gain_in(step, offset + miss) / scale -
                       window.gain_in(step, offset);
            });
            CHECK_NEAR(refined, offset + miss, 0.03 * miss);

            std::array<double, LobeLeastSquares::count> weights{};
            for (int bin = 0; bin < LobeLeastSquares::count; ++bin) {
                const auto one_bin = [=](int step) {
                    return step + LobeLeastSquares::reach == bin ? miss : 0;
                };
                weights[bin] = (fit.refined(offset, one_bin) - offset) / miss;
            }
            CHECK_NEAR(
                deviation(window, weights), LobeLeastSquares::standard_error, 0.05);
        }
    }
}

TEST(the_lightest_window_that_reaches_the_range_is_taken)
{
    for (const auto& [asked_db, reached_db] : { std::array{ 1.0, 45.0 },
                                                { 45, 45 },
                                                { 45.1, 60 },
                                                { 60, 60 },
                                                { 61, 90 },
                                                { 200, 90 } }) {
        CHECK_NEAR(window_for(asked_db).dynamic_range_db(), reached_db, 0);
    }
}

} // namespace
} // namespace gr::sparsefft::test
